source "$(dirname "$0")/support.sh"

# make_part PART "SPEAKER SEX AGE"...: each speaker says HELLO and then something of their own.
make_part() {
  local dir=corpus/$1 speaker sex age
  mkdir -p "$dir"
  printf '%s\n' "${@:2}" | while read -r speaker sex age; do
    printf '%s\t%s\n' "$speaker" "$sex" >>"$dir/spk2gender"
    printf '%s\t%s\n' "$speaker" "$age" >>"$dir/spk2age"
    printf '%s %s\n' "${speaker}1" "$speaker" "${speaker}2" "$speaker" >>"$dir/utt2spk"
    printf '%s\t%s\n' "${speaker}1" HELLO "${speaker}2" "I AM $speaker" >>"$dir/text"
    printf '%s\t%s\n' "${speaker}1" "WAVE/${speaker}1.WAV" "${speaker}2" "WAVE/${speaker}2.WAV" >>"$dir/wav.scp"
  done
}
make_part train '01 m 7' '02 f 8' '03 m 30' '04 f 31' '05 f 9'
make_part test '06 m 7' '07 m 15' '08 m 16' '09 f 7'

"$egs/speakers/prepare.sh" corpus data
expect_lines data/fit/spk2utt '01 011 012' '02 021 022' '03 031 032' '05 051 052'
expect_lines data/dev/wav.scp "041 $scratch/corpus/WAVE/041.WAV" "042 $scratch/corpus/WAVE/042.WAV"
expect_lines data/dev/text '041 HELLO' '042 I AM 04'
expect_lines data/test/trials '061 062 target' '062 071 nontarget' '061 072 nontarget' '062 072 nontarget' \
  '071 072 target' '081 082 target' '091 092 target'

echo '061 091 nontarget' >corpus/test/trials
"$egs/speakers/prepare.sh" corpus data
expect_lines data/test/trials '061 091 nontarget'

rm corpus/train/spk2age
expect_failure 1 'lacks train/spk2age' "$egs/speakers/prepare.sh" corpus data
