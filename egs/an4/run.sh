#!/usr/bin/env bash
# AN4 from Carnegie Mellon University: 42 minutes of spelled names, numbers and commands. See --help.

source "$(dirname "$0")/../common/recipe.sh"

# Chosen on a fifth of the training speakers (--valid-share 0.2). The final run learns from all of them.
train_options=(--model "$recipe/network.toml" --epochs 200 --valid-share 0)

get_corpus download "$(<"$recipe/corpus.url")"
train "${train_options[@]}"
transcribe
score
