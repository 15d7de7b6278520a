# Sourced by each step, whose first argument is the work folder. Steps run in that folder and name files relative to it,
# so that it can move to another machine, and so that Kaldi's pipes never meet a space.

source "$(dirname "${BASH_SOURCE[0]}")/../common/base.sh"
source "$(dirname "${BASH_SOURCE[0]}")/kaldi.sh"

export LC_ALL=C

# begin_step USAGE LEAST ARGUMENT...
begin_step() {
  (($# - 2 >= $2)) || usage_error "Usage: $0 $1"
  [[ -d $3 ]] || die "the work folder $3 does not exist"
  if [[ ${SENONE-} == */* ]]; then SENONE=$(realpath -- "$SENONE"); fi
  cd "$3" || exit
}

senone() { command "${SENONE:-senone}" "$@"; }

# log_to FILE: Kaldi's programs say much, so standard error goes there, and its end is shown after a failure.
log_to() {
  log=$1
  mkdir -p "$(dirname "$log")"
  exec 3>&2 2>"$log"
  trap '(($? == 0)) || { tail -n 5 "$log"; echo "${0##*/}: failed; see $PWD/$log"; } >&3' EXIT
}

# say TEXT...: progress, past the log.
say() { echo "$*" >&3; }

# use_tools senone|kaldi DEVICE: decides whose programs 'tool NAME ARGUMENT...' runs, and sets $use_gpu for them.
use_tools() {
  case $1 in
    senone) tool_prefix=(senone) ;;
    kaldi) tool_prefix=() && need_kaldi ;;
    *) usage_error "${0##*/}: the tools are senone's or kaldi's, not '$1'" ;;
  esac
  case $2 in
    auto) use_gpu=optional ;;
    cpu) use_gpu=no ;;
    cuda) use_gpu=yes ;;
    cuda:*) use_gpu=yes && export CUDA_VISIBLE_DEVICES=${2#*:} ;;
    *) usage_error "${0##*/}: the device is auto, cpu or cuda[:N], not '$2'" ;;
  esac
  export use_gpu
}

tool() { "${tool_prefix[@]}" "$@"; }
