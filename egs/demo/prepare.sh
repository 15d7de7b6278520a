#!/usr/bin/env bash
# prepare.sh CORPUS OUT: makes the data directories OUT/train and OUT/test from what synthesise.sh wrote.

source "$(dirname "$0")/../common/data-dir.sh"

list_part() {
  local part name voice words
  while read -r part name voice _ _ words; do
    if [[ $part == "$1" ]]; then utterance "$voice" "$name" "$corpus/$voice/$name.wav" "${words^^}"; fi
  done <"$corpus/sentences.txt"
}

write_data_dir train list_part train
write_data_dir test list_part test
