#!/usr/bin/env bash
# synthesise.sh SENTENCES.awk CORPUS: lists the sentences in CORPUS/sentences.txt and speaks them into CORPUS/VOICE/.

source "$(dirname "$0")/../common/base.sh"

(($# == 2)) || usage_error "Usage: $0 SENTENCES.awk CORPUS"
corpus=$2

mkdir -p "$corpus"
awk -f "$1" >"$corpus/sentences.txt"
while read -r _ name voice speed pitch words; do
  mkdir -p "$corpus/$voice"
  printf '%s\0' -v "$voice" -s "$speed" -p "$pitch" -w "$corpus/$voice/$name.wav" "$words"
done <"$corpus/sentences.txt" | xargs --null --max-args=9 --max-procs="$(nproc)" espeak-ng
