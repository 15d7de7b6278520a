#!/usr/bin/env bash
# A small recogniser of spoken commands, trained on synthetic speech so that nothing is downloaded. See --help.

source "$(dirname "$0")/../common/recipe.sh"

train_options=(--epochs 40)

# Spread over the test set, so that they come from different voices.
show_transcripts() {
  awk 'FILENAME == ARGV[1] { key = $1; $1 = ""; heard[key] = $0; next }
       FNR % 20 == 1 { key = $1; $1 = ""; printf "%s\n  said: %s\n  heard:%s\n", key, $0, heard[key] }' \
    "$work/test.hyp" "$work/data/test/text"
}

cat >&2 <<'END'
This demo's speech is SYNTHETIC: espeak-ng speaks it. The test voices and sentences are not in the training set, but
real speech is harder, so this error rate only shows that training works. egs/an4 and egs/digits use real recordings.
END
get_corpus "$recipe/synthesise.sh" "$recipe/sentences.awk"
train "${train_options[@]}"
transcribe
echo "== Some transcripts of the held-out synthetic speech" >&2
show_transcripts
score
