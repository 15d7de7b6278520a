# Sourced by each run.sh, with its arguments: the options and the stages that all recipes share.
# A recipe may first set $stages, $last_stage, and $own_help for the options that it binds in $own_options.

source "$(dirname "${BASH_SOURCE[0]}")/base.sh"

recipe=$(dirname "$(realpath -- "$0")")
corpus=
work=$recipe/work
program_folders=$recipe/../../build/bin:$recipe/../../bin
# An installed recipe's folder is not the user's to write in.
if [[ $recipe == */share/senone/egs/* ]]; then
  work=$PWD/${recipe##*/}-work
  program_folders=${recipe%/share/senone/egs/*}/bin
fi
from_stage=
device=auto
prepare_options=()
extra_train_options=()
declare -A own_options
: "${stages:=1 get the corpus, 2 prepare the data, 3 train, 4 transcribe or verify, 5 score}" "${last_stage:=5}"

usage="Usage: $0 [OPTION...] [-- TRAIN_OPTION...]

Trains and scores a model, skipping the stages that an earlier run finished.
Stages: $stages.

  --corpus DIR     use this copy of the corpus (default: get one, into the work folder)
  --work DIR       where everything is written (default: $work)
  --stage N        redo stage N and those after it
  --device DEVICE  auto, cpu or cuda[:N] (default: $device)${own_help-}
  -- ...           options for 'senone train', which add to or replace the recipe's

The program is \$SENONE, else the one built, bundled or installed with egs/, else the one on the PATH."

while (($#)); do
  case $1 in
    --help) echo "$usage" && exit ;;
    --) extra_train_options=("${@:2}") && break ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --corpus) corpus=${2-} ;;
    --work) work=${2-} ;;
    --stage) from_stage=${2-} ;;
    --device) device=${2-} ;;
    *)
      [[ -n $1 && -n ${own_options[$1]-} ]] || usage_error "${0##*/}: unknown option '$1'; --help lists the options"
      own_options[$1]=${2-}
      ;;
  esac
  [[ -n ${2-} ]] || usage_error "${0##*/}: $1 needs a value"
  shift 2
done
[[ $from_stage =~ ^[1-$last_stage]?$ ]] || usage_error "${0##*/}: --stage takes 1 to $last_stage, not '$from_stage'"
work=$(realpath -m -- "$work")

senone=$(PATH=$program_folders:$PATH type -P "${SENONE:-senone}") ||
  die "cannot find the program ${SENONE:-senone}; build it with make, or give its path in SENONE"

source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"

# download_file URL FILE: FILE appears only when it is whole.
download_file() {
  curl --fail --location --retry 3 --progress-bar --output "$2.partial" "$1"
  mv "$2.partial" "$2"
}

# download URL DIR: unpacks into DIR the one folder that a .tar.gz holds.
download() {
  mkdir -p "$2"
  download_file "$1" "$2.tar.gz"
  tar --extract --no-same-owner --strip-components=1 --file "$2.tar.gz" --directory "$2"
  rm "$2.tar.gz"
}

# get_corpus COMMAND...: stage 1. Without --corpus, runs COMMAND with the folder to fill as its last argument.
get_corpus() {
  if [[ -z $corpus ]]; then
    corpus=$work/corpus
    stage 1 "get the corpus" "$corpus" "$@" "$corpus"
  else
    [[ -d $corpus ]] || die "the corpus folder $corpus does not exist"
    corpus=$(realpath -- "$corpus")
    stage 1 "use $corpus" "$corpus" : "$corpus"
  fi
}

# Functions keep the program's own path and checksum out of a stage's record: rebuilding it does not retrain.
run_train() { "$senone" train "$@"; }
run_transcribe() { "$senone" transcribe "$@" >"$work/test.hyp"; }
run_verify() {
  local train=$work/data/train test=$work/data/test out=$work/verify
  mkdir -p "$out"
  "$senone" embed "$work/model" "$train" "ark:$out/train.ark" "$@"
  "$senone" embed "$work/model" "$test" "ark:$out/test.ark" "$@"
  "$senone" plda "ark:$out/train.ark" "$train/utt2spk" "$out/plda" "$@"
  "$senone" verify "ark:$out/test.ark" "$test/trials" "$@" >"$out/cosine.scores"
  "$senone" verify "ark:$out/test.ark" "$test/trials" --plda "$out/plda" "$@" >"$out/plda.scores"
}

# user_gave --NAME: whether that option follows "--" on the command line.
user_gave() {
  local word
  for word in "${extra_train_options[@]}"; do
    if [[ ${word%%=*} == "$1" ]]; then return; fi
  done
  return 1
}

# merge_train_options TRAIN_OPTION...: sets $merged_options to the device, these and the user's.
merge_train_options() {
  # senone refuses an option given twice, so the recipe's are dropped where the user has given their own.
  local options=() word keep=true
  for word in --device "$device" "$@"; do
    if [[ $word == --* ]]; then
      if user_gave "${word%%=*}"; then keep=false; else keep=true; fi
    fi
    if $keep; then options+=("$word"); fi
  done
  merged_options=("${options[@]}" "${extra_train_options[@]}")
}

# Stage 2. A recipe may first set $prepare_options.
prepare() { stage 2 "prepare the data" "$work/data" "$recipe/prepare.sh" "$corpus" "$work/data" "${prepare_options[@]}"; }

# train TRAIN_OPTION...: stages 2 and 3.
train() {
  merge_train_options "$@"
  prepare
  stage 3 "train" "$work/model" run_train "$work/data/train" "$work/model" "${merged_options[@]}"
}

transcribe() {
  stage 4 "transcribe" "$work/test.hyp" run_transcribe "$work/model" "$work/data/test" --device "$device"
}

# Stage 5 takes no time and is what the user came for, so it always runs.
score() {
  echo "== Stage 5, score" >&2
  "$senone" score "$work/data/test/text" "$work/test.hyp"
}

# score_as LABEL DATA HYP: one of several scores.
score_as() {
  local result
  result=$("$senone" score "$2" "$3")
  echo "$result ($1)"
}

# Stages 4 and 5 for a speaker model.
verify_and_score() {
  local kind result
  stage 4 "verify" "$work/verify" run_verify --device "$device"
  echo "== Stage 5, score" >&2
  for kind in cosine plda; do
    result=$("$senone" eer "$work/data/test/trials" "$work/verify/$kind.scores" --det "$work/verify/$kind.svg")
    echo "$result ($kind)"
  done
}
