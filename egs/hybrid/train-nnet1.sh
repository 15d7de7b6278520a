#!/usr/bin/env bash
# Trains the nnet1 network WORK/OUT/final.nnet on fbank/ and targets/. With Senone's tools, it needs nothing of Kaldi.

source "$(dirname "$0")/step.sh"
use_tools "${3-senone}" "${4-auto}"
begin_step "WORK OUT senone|kaldi DEVICE [SEED]" 4 "$@"
out=$2
seed=${5:-777}
log_to "$out/train.log"

# layer INPUTS OUTPUTS GAIN ACTIVATION BIAS_TAGS: a part of a prototype, whose weights have GAIN times Glorot's spread.
layer() {
  echo "<AffineTransform> <InputDim> $1 <OutputDim> $2 <ParamStddev> $(calculate "$3 * sqrt(2 / ($1 + $2))") $5"
  echo "<$4> <InputDim> $2 <OutputDim> $2"
}

calculate() { awk "BEGIN { print ($1) }"; }

# epoch ARGUMENT...: prints the loss.
epoch() {
  tool nnet-train-frmshuff --use-gpu="$use_gpu" --feature-transform="$out/input.nnet" "$@" 2>&1 |
    awk '{ print | "cat >&2" } /AvgLoss:/ { loss = $4 } END { print loss }'
}

validate() { epoch --cross-validate=true --randomize=false scp:fbank/dev/feats.scp ark:targets/posteriors.ark "$1"; }

tool cmvn-to-nnet fbank/fit/global.cmvn "$out/cmvn.nnet"
echo '<Splice> <InputDim> 40 <OutputDim> 440 <BuildVector> -5:5 </BuildVector>' >"$out/splice.proto"
tool nnet-initialize "$out/splice.proto" "$out/splice.nnet"
tool nnet-concat "$out/cmvn.nnet" "$out/splice.nnet" "$out/input.nnet"

hidden_bias='<BiasMean> -2 <BiasRange> 4'
{
  layer 440 512 1 Sigmoid "$hidden_bias"
  layer 512 512 3.5 Sigmoid "$hidden_bias"
  layer 512 512 3.5 Sigmoid "$hidden_bias"
  layer 512 "$(<targets/classes)" 3.5 Softmax '<BiasMean> 0 <BiasRange> 0 <BiasLearnRateCoef> 0.1'
} >"$out/nnet.proto"
tool nnet-initialize --seed="$seed" "$out/nnet.proto" "$out/best.nnet"

# The trainer shuffles frames only within its buffer, which would hold few speakers. This generator is exact in any awk.
awk -v x="$seed" '{ for (i = 0; i < 3; i++) x = (x * 16807 + 1) % 2147483647; printf "%d %s\n", x, $0 }' \
  fbank/fit/feats.scp | sort -n | cut -d ' ' -f 2- >"$out/shuffled.scp"

# An epoch is kept if it lowers the held-out loss. Once one gains under 1%, the rate halves until one gains under 0.1%.
rate=0.008
halving=0
best=$(validate "$out/best.nnet")
for number in {1..20}; do
  trained=$(epoch --learn-rate="$rate" "scp:$out/shuffled.scp" ark:targets/posteriors.ark \
    "$out/best.nnet" "$out/next.nnet")
  loss=$(validate "$out/next.nnet")
  say "epoch $number  rate $rate  loss $trained  valid loss $loss"
  [[ $loss == [0-9]* ]] || die "training diverged"
  gain=$(calculate "1 - $loss / $best")
  if (($(calculate "$gain > 0"))); then
    mv "$out/next.nnet" "$out/best.nnet"
    best=$loss
  fi
  if ((halving && $(calculate "$gain < 0.001"))); then break; fi
  halving=$((halving || $(calculate "$gain < 0.01")))
  if ((halving)); then rate=$(calculate "$rate / 2"); fi
done
tool nnet-concat "$out/input.nnet" "$out/best.nnet" "$out/final.nnet"
