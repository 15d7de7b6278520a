# need_kaldi: puts Kaldi's programs first on the PATH, or says how to get them.
need_kaldi() {
  if [[ -n ${KALDI_BIN-} ]]; then
    KALDI_BIN=$(realpath -m -- "$KALDI_BIN")
    PATH=$KALDI_BIN:$PATH
  fi
  local program
  for program in gmm-est latgen-faster-mapped fstcompile; do
    type -P "$program" >/dev/null || die "cannot find Kaldi's $program in KALDI_BIN or on the PATH. To install Kaldi:
  micromamba create -y -p ~/kaldi -c conda-forge kaldi=5.5.1172 'libblas=*=*openblas'
  export KALDI_BIN=~/kaldi/bin"
  done
}
