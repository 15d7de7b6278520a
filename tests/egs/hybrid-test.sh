source "$(dirname "$0")/support.sh"

run() { "$egs/hybrid/run.sh" --work work --corpus an4 --device cpu "$@"; }

expect_failure 2 '--nnet1-tools takes senone or kaldi' run --nnet1-tools tnet
expect_failure 2 '--stage takes 1 to 9' run --stage 10
if ! type -P gmm-est >/dev/null; then KALDI_BIN=nowhere expect_failure 1 'micromamba create' run; fi

data=${SENONE_SHARED:-$egs/../../shared}/data
[[ -x ${KALDI_BIN-}/gmm-est && -d $data/an4 ]] || exit 77

# A miniature, in which every speaker says the same.
mkdir -p an4/etc an4/wav
grep -E '^(RUBOUT|G|M|E|F|THREE|NINE|A)[ (]' "$data/an4/etc/an4.dic" >an4/etc/an4.dic
for speaker in train-{a,b,c,d} test-e; do
  name=an1-${speaker#*-}-b
  cp "$data/formats/pcm16.wav" "an4/wav/$name.wav"
  echo "$name" >>"an4/etc/an4_${speaker%-*}.fileids"
  echo "RUBOUT G M E F THREE NINE ($name)" >>"an4/etc/an4_${speaker%-*}.transcription"
done

run -- --epochs 10 >result
expect_lines work/data/fit/utt2spk 'a-an1-b a' 'c-an1-b c' 'd-an1-b d'
expect_lines work/data/dev/utt2spk 'b-an1-b b'
cut -d ' ' -f 14,15 result >systems
expect_lines systems {gmm,native,nnet1-senone}' '{dev,test},
expect_lines work/gmm/test.hyp 'e-an1-b RUBOUT G M E F THREE NINE'
expect_lines work/native/test.hyp 'e-an1-b RUBOUT G M E F THREE NINE'
