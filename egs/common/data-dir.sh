# Sourced by each prepare.sh, whose arguments are CORPUS OUT. Sets $corpus, as an absolute path, and $out.

source "$(dirname "${BASH_SOURCE[0]}")/base.sh"

# Kaldi's tables are sorted by byte.
export LC_ALL=C

(($# == 2)) || usage_error "Usage: $0 CORPUS OUT"
[[ -d $1 ]] || die "the corpus folder $1 does not exist"
corpus=$(realpath -- "$1")
out=$2

# find_audio STEM: prints the name of the audio file, whichever way this copy of the corpus is coded.
find_audio() {
  local extension
  for extension in wav flac sph; do
    if [[ -f $1.$extension ]]; then
      echo "$1.$extension"
      return
    fi
  done
  die "no audio at $1.wav, .flac or .sph"
}

# utterance SPEAKER NAME AUDIO WORDS: prints one row for write_data_dir.
utterance() {
  # Kaldi wants utterances and speakers to sort alike, so the speaker leads the key.
  printf '%s\t%s\t%s\t%s\n' "$1-$2" "$1" "$3" "$4"
}

# write_data_dir PART COMMAND...: makes the Kaldi data directory $out/PART from the rows that COMMAND prints:
# key, speaker, audio and perhaps words, with tabs between them.
write_data_dir() {
  local part=$1 dir=$out/$1 rows
  shift
  rows=$("$@" | sort)
  [[ -n $rows ]] || die "$corpus has no $part utterances"
  mkdir -p "$dir"
  awk -F '\t' '{ print $1, $2 }' <<<"$rows" >"$dir/utt2spk"
  awk -F '\t' '{ print $1, $3 }' <<<"$rows" >"$dir/wav.scp"
  text=$dir/text awk -F '\t' 'NF > 3 { print $1, $4 > ENVIRON["text"] }' <<<"$rows"
  awk '{ keys[$2] = keys[$2] " " $1 } END { for (speaker in keys) print speaker keys[speaker] }' "$dir/utt2spk" |
    sort >"$dir/spk2utt"
  echo "$dir: $(wc -l <"$dir/utt2spk") utterances of $(wc -l <"$dir/spk2utt") speakers" >&2
}
