source "$(dirname "$0")/support.sh"

awk -f "$egs/demo/sentences.awk" >sentences.txt

# field PART COLUMNS: the distinct values in those columns of one part.
field() { grep "^$1 " sentences.txt | cut -d ' ' -f "$2" | sort -u; }
variants() { field "$1" 3 | cut -d + -f 2 | sort -u; }
words() { field "$1" 6- | tr ' ' '\n' | sort -u; }

[[ -n $(variants test) ]] || fail "there is no test set"
[[ -z $(comm -12 <(variants train) <(variants test)) ]] || fail "a test voice is in the training set"
[[ -z $(comm -12 <(field train 6-) <(field test 6-)) ]] || fail "a test sentence is in the training set"
[[ -z $(comm -13 <(words train) <(words test)) ]] || fail "a test word is never trained"

# espeak-ng silently ignores a variant that it lacks, and some accent names make it ignore every variant.
{ field train 3 && field test 3; } >voices
while read -r voice; do espeak-ng -v "$voice" --stdout "start four" | cksum; done <voices | sort | uniq -d >same
[[ ! -s same ]] || fail "some voices sound the same"
