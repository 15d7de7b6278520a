#!/usr/bin/env bash
# prepare.sh CORPUS OUT: AN4's data directories and lexicon. OUT/dev has every eighth training speaker, to make every
# choice on, and OUT/fit the others, to learn from.

source "$(dirname "$0")/../common/data-dir.sh"

# list_training_speakers 1|0: the utterances of those who are held out, or of the others.
list_training_speakers() {
  paste <(tr ' ' '\t' <"$out/train/utt2spk") <(cut -d ' ' -f 2- "$out/train/wav.scp") \
    <(cut -d ' ' -f 2- "$out/train/text") |
    awk -F '\t' -v held_out="$1" '!seen[$2]++ { speakers++ } (speakers % 8 == 2) == held_out'
}

"$(dirname "$0")/../an4/prepare.sh" "$corpus" "$out"
write_data_dir fit list_training_speakers 0
write_data_dir dev list_training_speakers 1
# A second pronunciation is "WORD(2)".
awk 'NF > 1 { sub(/\(.*/, "", $1); $1 = $1; print }' "$corpus/etc/an4.dic" >"$out/lexicon.txt"
