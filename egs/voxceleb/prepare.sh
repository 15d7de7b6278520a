#!/usr/bin/env bash
# prepare.sh CORPUS OUT: makes the data directories OUT/train and OUT/test, and OUT/test/trials, from VoxCeleb 1, 2 or
# both. Recordings are found at any depth as SPEAKER/VIDEO/NUMBER.wav, .flac or .m4a. The speakers of the trial list
# are the test set, and all others train.

source "$(dirname "$0")/../common/data-dir.sh"

trials=
for name in veri_test.txt veri_test2.txt; do
  found=$(find -L "$corpus" -maxdepth 3 -name "$name" -print -quit)
  trials=${found:-$trials}
done
[[ -n $trials ]] || die "$corpus has no trial list; put VoxCeleb1's veri_test2.txt in it"

recordings=$(find -L "$corpus" -regextype posix-extended -regex '.*/id[0-9]+/[^/]+/[0-9]+\.(wav|flac|m4a)' | sort -r)
[[ -n $recordings ]] || die "$corpus has no recording such as id10001/1zcIwhmdeo4/00001.wav"

# list_part IS_TEST. Of a recording that was converted, the .wav comes first and is taken.
list_part() {
  awk -v OFS='\t' -v is_test="$1" -v quote="'" '
    FILENAME == ARGV[1] { for (i = 2; i <= 3; ++i) { split($i, parts, "/"); tested[parts[1]] }; next }
    {
      n = split($0, parts, "/")
      speaker = parts[n - 2]
      key = speaker "-" parts[n - 1] "-" parts[n]
      sub(/\.[^.]*$/, "", key)
      if ((speaker in tested) != is_test || seen[key]++) next
      if (/\.m4a$/) {
        gsub(quote, quote "\"" quote "\"" quote)
        $0 = "ffmpeg -nostdin -v error -i " quote $0 quote " -f wav - |"
      }
      print key, speaker, $0
    }
  ' "$trials" - <<<"$recordings"
}

write_data_dir train list_part 0
write_data_dir test list_part 1
cat "$trials" >"$out/test/trials"
if grep -q '|$' "$out"/{train,test}/wav.scp && ! command -v ffmpeg >/dev/null; then
  die "$corpus has .m4a recordings, which need ffmpeg; install it"
fi
