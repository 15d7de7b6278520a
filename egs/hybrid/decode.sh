#!/usr/bin/env bash
# Decodes with the GMM or the network in WORK/SYSTEM, and writes SYSTEM/result: the word error rates of the held-out
# speakers and of the test set, at the language model's weight and the word penalty that suit the held-out speakers.

source "$(dirname "$0")/step.sh"
need_kaldi
use_tools "${3-senone}" "${4-auto}"
begin_step "WORK SYSTEM [senone|kaldi [DEVICE]]" 2 "$@"
system=$2
log_to "$system/decode.log"

make_lattices() {
  local search=(--acoustic-scale=0.1 --beam=16 --lattice-beam=8 gmm/final.mdl gmm/HCLG.fst)
  local lattices=ark:$system/$1.lattices model=("$system")
  if [[ $system == gmm ]]; then
    gmm-latgen-faster "${search[@]}" "ark:mfcc/$1.ark" "$lattices"
    return
  fi
  # A Senone model holds its own priors.
  if [[ -f $system/final.nnet ]]; then
    model=(--no-softmax=true --class-frame-counts=targets/counts "$system/final.nnet")
  fi
  tool nnet-forward --use-gpu="$use_gpu" "${model[@]}" "scp:fbank/$1/feats.scp" ark:- |
    latgen-faster-mapped "${search[@]}" ark:- "$lattices"
}

# score PART WEIGHT PENALTY
score() {
  lattice-scale --inv-acoustic-scale="$2" "ark:$system/$1.lattices" ark:- |
    lattice-add-penalty --word-ins-penalty="$3" ark:- ark:- | lattice-best-path ark:- ark,t:- 2>/dev/null |
    awk 'NR == FNR { word[$2] = $1; next } { for (i = 2; i <= NF; i++) $i = word[$i]; print }' lang/words.txt - \
      >"$system/$1.hyp"
  senone score "data/$1" "$system/$1.hyp"
}

make_lattices dev
make_lattices test
for weight in 4 6 8 10 13 16 20 25; do
  for penalty in 0 3 6; do
    errors=$(score dev "$weight" "$penalty")
    echo "$weight $penalty $errors"
  done
done >"$system/dev.search"
read -r weight penalty _ < <(sort -s -n -k 6,6 "$system/dev.search")
for part in dev test; do
  errors=$(score "$part" "$weight" "$penalty")
  echo "$errors $system $part, weight $weight, penalty $penalty"
done >"$system/result"
