#!/usr/bin/env bash
# prepare.sh CORPUS OUT: makes the data directories OUT/train and OUT/test from the Free Spoken Digit Dataset.

source "$(dirname "$0")/../common/data-dir.sh"

digit_names=(ZERO ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE)

# Recordings are named DIGIT_SPEAKER_INDEX. The publisher's split tests on indices 0 to 4.
list_part() {
  local audio digit speaker index part
  for audio in "$corpus"/recordings/*; do
    [[ ${audio##*/} =~ ^([0-9])_([[:alpha:]]+)_([0-9]+)\.(wav|flac)$ ]] || continue
    digit=${BASH_REMATCH[1]} speaker=${BASH_REMATCH[2]} index=${BASH_REMATCH[3]}
    if [[ $index == [0-4] ]]; then part="test"; else part="train"; fi
    if [[ $part == "$1" ]]; then utterance "$speaker" "$digit-$index" "$audio" "${digit_names[digit]}"; fi
  done
}

[[ -d $corpus/recordings ]] || die "$corpus is not the Free Spoken Digit Dataset: it lacks recordings/"
write_data_dir train list_part train
write_data_dir test list_part test
