#!/usr/bin/env bash
# VoxCeleb, from a copy that you have (--corpus DIR), tested on VoxCeleb1's original trials. See --help.
# To train with noise and reverberation, add: -- --noise MUSAN_DIR --reverb RIRS_DIR/simulated_rirs

source "$(dirname "$0")/../common/recipe.sh"

ask_for_corpus() { usage_error "${0##*/}: this recipe downloads nothing; give your copy of VoxCeleb with --corpus DIR"; }

get_corpus ask_for_corpus
train --task speaker --model ecapa
verify_and_score
