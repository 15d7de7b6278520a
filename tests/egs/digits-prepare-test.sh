source "$(dirname "$0")/support.sh"

mkdir -p digits/recordings
touch digits/recordings/{0_theo_0.wav,9_george_4.flac,7_theo_5.wav,7_george_40.wav,3_george_10.wav,notes.txt}

"$egs/digits/prepare.sh" digits data
expect_lines data/train/text 'george-3-10 THREE' 'george-7-40 SEVEN' 'theo-7-5 SEVEN'
expect_lines data/train/spk2utt 'george george-3-10 george-7-40' 'theo theo-7-5'
expect_lines data/test/text 'george-9-4 NINE' 'theo-0-0 ZERO'
expect_lines data/test/utt2spk 'george-9-4 george' 'theo-0-0 theo'
expect_lines data/test/wav.scp "george-9-4 $scratch/digits/recordings/9_george_4.flac" \
  "theo-0-0 $scratch/digits/recordings/0_theo_0.wav"

expect_failure 1 'lacks recordings/' "$egs/digits/prepare.sh" digits/recordings data
rm digits/recordings/{0_theo_0.wav,9_george_4.flac}
expect_failure 1 'has no test utterances' "$egs/digits/prepare.sh" digits data
