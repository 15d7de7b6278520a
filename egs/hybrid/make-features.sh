#!/usr/bin/env bash
# Makes mfcc/PART.ark for the GMMs, and the data directories fbank/PART for the networks. Each speaker is centred.

source "$(dirname "$0")/step.sh"
need_kaldi
begin_step WORK 1 "$@"
if grep --quiet --invert-match '\.wav$' data/train/wav.scp data/test/wav.scp; then
  type -P sox >/dev/null || die "this copy of the corpus is not in WAV files, so it needs sox"
fi
log_to log/features.log

# centred PART PROGRAM OPTION...: writes that program's features to standard output.
centred() {
  "${@:2}" "scp:mfcc/$1.wav.scp" ark:mfcc/raw.ark
  compute-cmvn-stats --spk2utt="ark:data/$1/spk2utt" ark:mfcc/raw.ark ark:mfcc/means.ark
  apply-cmvn --utt2spk="ark:data/$1/utt2spk" ark:mfcc/means.ark ark:mfcc/raw.ark ark:-
  rm mfcc/raw.ark mfcc/means.ark
}

for part in fit dev test; do
  mkdir -p mfcc "fbank/$part"
  # Kaldi reads only WAV.
  awk '{ key = $1; sub(/^[^ ]* /, ""); print key, (/\.wav$/ ? $0 : "sox \047" $0 "\047 -t wav - |") }' \
    "data/$part/wav.scp" >"mfcc/$part.wav.scp"
  centred "$part" compute-mfcc-feats --use-energy=false | add-deltas ark:- "ark:mfcc/$part.ark"
  centred "$part" compute-fbank-feats --num-mel-bins=40 |
    copy-feats --compress=true ark:- "ark,scp:fbank/$part/feats.ark,fbank/$part/feats.scp"
  cp "data/$part"/{text,utt2spk} "fbank/$part"
done
compute-cmvn-stats scp:fbank/fit/feats.scp fbank/fit/global.cmvn
