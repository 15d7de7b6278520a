#!/usr/bin/env bash
# prepare.sh CORPUS OUT: makes the data directories OUT/train and OUT/test from AN4's own split.

source "$(dirname "$0")/../common/data-dir.sh"

# Lines of NAME.fileids are "folder/speaker/name"; those of NAME.transcription are "<s> WORDS </s> (name)".
list_part() {
  local list=$corpus/etc/an4_$1 id name words audio
  [[ -f $list.fileids && -f $list.transcription ]] ||
    die "$corpus is not AN4: it lacks etc/an4_$1.fileids or .transcription"
  paste "$list.fileids" "$list.transcription" | sed -E 's,<s> | </s>,,g' | while read -r id words; do
    name=${id##*/}
    [[ $words == *" ($name)" ]] || die "$list.transcription has '$words' where $name should be"
    audio=$(find_audio "$corpus/wav/$id")
    # A name is "prompt-speaker-microphone".
    [[ $name =~ ^([^-]+)-([^-]+)-([^-]+)$ ]] || die "$list.fileids has the unexpected name $name"
    utterance "${BASH_REMATCH[2]}" "${BASH_REMATCH[1]}-${BASH_REMATCH[3]}" "$audio" "${words% (*}"
  done
}

write_data_dir train list_part train
write_data_dir test list_part test
