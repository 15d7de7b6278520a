#!/usr/bin/env bash
# The Free Spoken Digit Dataset (Zohar Jackson and contributors, CC BY-SA 4.0): 3,000 single digits. See --help.

source "$(dirname "$0")/../common/recipe.sh"

# Chosen on the training recordings numbered 5 to 14. The final run learns from those too.
train_options=(--epochs 150 --valid-share 0)

get_corpus download \
  https://github.com/Jakobovski/free-spoken-digit-dataset/archive/26eb9aaf76e81b692f806f9140c2d2777410d7a1.tar.gz
train "${train_options[@]}"
transcribe
score
