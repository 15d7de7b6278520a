#!/usr/bin/env bash
# prepare.sh CORPUS OUT: makes the data directories OUT/train and OUT/test from speechocean762's own split. For choosing
# settings, it also splits the training speakers into OUT/fit and OUT/dev. OUT/test and OUT/dev get a list of trials.

source "$(dirname "$0")/../common/data-dir.sh"

# list_part PART CONDITION: the utterances of the speakers whose rank from 1, n, meets an awk condition.
list_part() {
  awk -v OFS='\t' '
    { key = $1; sub(/^[^ \t]+[ \t]+/, "") }
    FILENAME == ARGV[1] { rank[key] = FNR }
    FILENAME == ARGV[2] { speaker[key] = $0 }
    FILENAME == ARGV[3] { words[key] = $0 }
    FILENAME == ARGV[4] { n = rank[speaker[key]]; if ('"$2"') print key, speaker[key], ENVIRON["corpus"] "/" $0, words[key] }
  ' "$corpus/$1"/{spk2gender,utt2spk,text,wav.scp}
}

# draw_trials PART DIRECTORY
draw_trials() {
  awk -f "$(dirname "$0")/trials.awk" "$corpus/$1"/{spk2gender,spk2age} "$2"/{text,utt2spk} >"$2/trials"
}

for file in {train,test}/{spk2gender,spk2age,utt2spk,text,wav.scp}; do
  [[ -f $corpus/$file ]] || die "$corpus is not speechocean762: it lacks $file"
done
export corpus
write_data_dir train list_part train 1
write_data_dir test list_part test 1
write_data_dir fit list_part train 'n % 4 != 0'
write_data_dir dev list_part train 'n % 4 == 0'
draw_trials train "$out/dev"
if [[ -f $corpus/test/trials ]]; then
  cat "$corpus/test/trials" >"$out/test/trials"
else
  draw_trials test "$out/test"
fi
