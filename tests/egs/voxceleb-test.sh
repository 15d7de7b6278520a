# The whole recipe, on a miniature of VoxCeleb's layout whose speakers are synthetic voices.

source "$(dirname "$0")/support.sh"

command -v espeak-ng >/dev/null || exit 77

# speak FOLDER VOICE
speak() {
  local video number
  for video in a_B -c9; do
    mkdir -p "$1/$video"
    for number in 1 2; do espeak-ng -v "en+$2" -w "$1/$video/0000$number.wav" "Video $video, part $number."; done
  done
}
corpus="$scratch/Vox's"
speak "$corpus/voxceleb1/dev/wav/id10001" m1
speak "$corpus/voxceleb1/dev/wav/id10002" f1
speak "$corpus/voxceleb1/test/wav/id10270" m2
speak "$corpus/voxceleb1/test/wav/id10271" f2
# VoxCeleb2 is in AAC. These files are not, so a stand-in for ffmpeg can pass them on.
speak "$corpus/voxceleb2/dev/aac/id00012" m3
for file in "$corpus"/voxceleb2/dev/aac/*/*/*.wav; do cp "$file" "${file%.wav}.m4a"; done
rm "$corpus"/voxceleb2/dev/aac/id00012/a_B/*.wav
mkdir bin
cat >bin/ffmpeg <<'END'
#!/bin/sh
cat "$5"
END
chmod +x bin/ffmpeg
PATH=$scratch/bin:$PATH

expect_failure 2 '--corpus DIR' "$egs/voxceleb/run.sh" --work work
expect_failure 1 'veri_test2.txt' "$egs/voxceleb/run.sh" --work work --corpus "$corpus"
printf '%s\r\n' '1 id10270/a_B/00001.wav id10270/a_B/00001.wav' '0 id10270/a_B/00001.wav id10271/-c9/00002.wav' \
  >"$corpus/voxceleb1/veri_test2.txt"

"$egs/voxceleb/run.sh" --work work --corpus "$corpus" --device cpu -- --model ecapa-small --epochs 2 >result
expect_lines result '%EER 0.00 minDCF 0.000 (cosine)' '%EER 0.00 minDCF 0.000 (plda)'
cut -d ' ' -f 1,2 work/data/train/spk2utt >first
expect_lines first 'id00012 id00012--c9-00001' 'id10001 id10001--c9-00001' 'id10002 id10002--c9-00001'
[[ $(grep -c ffmpeg work/data/train/wav.scp) == 2 ]] || fail 'only the two unconverted recordings need ffmpeg'
[[ $(wc -l <work/data/test/utt2spk) == 8 ]] || fail 'the test set is not that of the trials'
