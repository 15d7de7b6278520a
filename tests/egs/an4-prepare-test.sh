source "$(dirname "$0")/support.sh"

mkdir -p an4/etc an4/wav/{train/{mb,fa},test/fc}
touch an4/wav/train/{mb/an1-mb-b.wav,fa/cen2-fa-b.flac,fa/an9-fa-b.sph} an4/wav/test/fc/an4-fc-b.wav
printf '%s\n' train/mb/an1-mb-b train/fa/cen2-fa-b train/fa/an9-fa-b >an4/etc/an4_train.fileids
printf '%s\n' '<s> YES </s> (an1-mb-b)' '<s> S I X </s> (cen2-fa-b)' '<s> GO </s> (an9-fa-b)' \
  >an4/etc/an4_train.transcription
echo test/fc/an4-fc-b >an4/etc/an4_test.fileids
echo 'RUBOUT G (an4-fc-b)' >an4/etc/an4_test.transcription

"$egs/an4/prepare.sh" an4 data
expect_lines data/train/text 'fa-an9-b GO' 'fa-cen2-b S I X' 'mb-an1-b YES'
expect_lines data/train/utt2spk 'fa-an9-b fa' 'fa-cen2-b fa' 'mb-an1-b mb'
expect_lines data/train/spk2utt 'fa fa-an9-b fa-cen2-b' 'mb mb-an1-b'
expect_lines data/train/wav.scp "fa-an9-b $scratch/an4/wav/train/fa/an9-fa-b.sph" \
  "fa-cen2-b $scratch/an4/wav/train/fa/cen2-fa-b.flac" "mb-an1-b $scratch/an4/wav/train/mb/an1-mb-b.wav"
expect_lines data/test/text 'fc-an4-b RUBOUT G'

expect_failure 2 'Usage:' "$egs/an4/prepare.sh" an4
expect_failure 1 'does not exist' "$egs/an4/prepare.sh" nowhere data
expect_failure 1 'is not AN4' "$egs/an4/prepare.sh" an4/wav data
echo 'RUBOUT G (an5-fc-b)' >an4/etc/an4_test.transcription
expect_failure 1 'where an4-fc-b should be' "$egs/an4/prepare.sh" an4 data
rm an4/wav/train/fa/cen2-fa-b.flac
expect_failure 1 "no audio at $scratch/an4/wav/train/fa/cen2-fa-b.wav" "$egs/an4/prepare.sh" an4 data
