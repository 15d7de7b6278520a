#!/usr/bin/env bash
# Speaker verification on speechocean762 (Junbo Zhang and others, CC BY 4.0): 125 speakers to train on, half of them
# children, and 125 others to test on. See --help.

source "$(dirname "$0")/../common/recipe.sh"

# The defaults and PLDA were chosen on a quarter of the training speakers (data/dev). This run learns from all of them.
train_options=(--task speaker --valid-share 0)

get_corpus download https://www.openslr.org/resources/101/speechocean762.tar.gz
train "${train_options[@]}"
verify_and_score
