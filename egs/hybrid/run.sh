#!/usr/bin/env bash
# Hybrid recognisers on AN4: Kaldi's programs make a GMM system and alignments, Senone trains networks on them, and
# Kaldi decodes. See --help and docs/hybrid.md.

stages="1 get the corpus, 2 prepare the data, 3 make features, 4 make the lexicon, 5 train GMMs,
6 train a network natively, 7 train an nnet1 network, 8 decode, 9 score"
last_stage=9
declare -A own_options=([--nnet1-tools]=senone)
own_help="
  --nnet1-tools T  train and run the nnet1 network with senone's tools (default) or with kaldi's"

source "$(dirname "$0")/../common/recipe.sh"
source "$(dirname "$0")/kaldi.sh"

tools=${own_options[--nnet1-tools]}
[[ $tools =~ ^(senone|kaldi)$ ]] || usage_error "${0##*/}: --nnet1-tools takes senone or kaldi, not '$tools'"
need_kaldi
SENONE=$(realpath -- "$senone")
export SENONE

# The features' paths are relative to the work folder.
train_natively() { (cd "$work" && "$SENONE" train fbank/fit native --classes "$(<targets/classes)" "$@"); }

decode() {
  "$recipe/decode.sh" "$work" gmm
  "$recipe/decode.sh" "$work" native senone "$1"
  "$recipe/decode.sh" "$work" "nnet1-$tools" "$tools" "$1"
}

# The features have lost their speaker's mean already.
merge_train_options --targets ark:targets/pdfs.ark --valid fbank/dev --normalize corpus

get_corpus download "$(<"$recipe/../an4/corpus.url")"
prepare
stage 3 "make features" "$work/fbank" "$recipe/make-features.sh" "$work"
stage 4 "make the lexicon" "$work/lang" "$recipe/make-lang.sh" "$work"
stage 5 "train GMMs" "$work/targets" "$recipe/train-gmm.sh" "$work"
stage 6 "train natively" "$work/native" train_natively "${merged_options[@]}"
stage 7 "train an nnet1 network" "$work/nnet1-$tools" "$recipe/train-nnet1.sh" "$work" "nnet1-$tools" "$tools" "$device"
stage 8 "decode" "$work/nnet1-$tools/result" decode "$device"
echo "== Stage 9, score" >&2
cat "$work"/{gmm,native,"nnet1-$tools"}/result
