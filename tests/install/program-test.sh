# program-test.sh BUILD prefix|deb|bundle: ships the program in that form, moves it, and gives it the main job.

build=$(realpath "$1")
# shellcheck source=../egs/support.sh
source "$(dirname "$0")/../egs/support.sh"

need() { type "$@" >/dev/null || exit 77; }
need espeak-ng

recipes=share/senone/egs
kaldi=libexec/senone/kaldi
case $2 in
  prefix)
    cmake --install "$build" --component program --prefix "$scratch/first" >/dev/null
    mv first shipped
    ;;
  deb)
    need dpkg-shlibdeps file
    cpack --config "$build/CPackConfig.cmake" -B "$scratch/made"
    depends=$(dpkg-deb --field made/*.deb Depends)
    [[ $depends == *libsndfile1* && $depends == *libopenblas0-openmp* ]] || fail "it lacks dependencies: $depends"
    [[ ! $depends =~ cuda|nvidia|cublas|mpi|-dev ]] || fail "it needs too much: $depends"
    dpkg-deb --extract made/*.deb first
    mv first/usr shipped
    ;;
  bundle)
    need dpkg-query patchelf
    "$egs/../tools/dist.sh" "$build" made
    tar --extract --file made/senone.tar.gz
    rm -r made
    mv senone shipped
    [[ $(ldd shipped/bin/senone) == *"$scratch/shipped/"*libsndfile* ]] || fail "it does not use its own libraries"
    recipes=egs
    kaldi=kaldi
    ;;
esac
[[ $(readelf --dynamic shipped/bin/senone) != *"$build"* ]] || fail "it looks for libraries in the build"
unset SENONE
PATH=$scratch/shipped/bin:$PATH

mkdir data
for speed in 140 150 160 170 180 190; do
  for word in left right; do
    espeak-ng -s $speed -w "$word$speed.wav" $word
    echo "$word$speed $word$speed.wav" >>data/wav.scp
    echo "$word$speed $word" >>data/text
  done
done
echo 'layers = [{ type = "tdnn", dim = 32, width = 5, subsample = 3, activation = "relu" }, { type = "affine" }]' >net.toml
senone train data exp --valid data --model net.toml --tokens words --epochs 150 --device cpu 2>log || fail "$(cat log)"
senone transcribe exp data --device cpu >hyp
expect_lines <(senone score data hyp) '%WER 0.00 [ 0 / 12, 0 ins, 0 del, 0 sub ]'

[[ $(senone --version) =~ ^senone\ [0-9.]+$ ]] || fail "it has no version"
expect_lines <("shipped/$kaldi/nnet-info" - <<<'<Nnet> </Nnet>') 'num-components 0'
help=$("shipped/$recipes/demo/run.sh" --help)
[[ $2 == bundle || $help == *"$scratch/demo-work"* ]] || fail "a recipe would write among the installed files"

# shellcheck source=../../bin/completion/senone.bash
source shipped/share/bash-completion/completions/senone
completions() {
  COMP_WORDS=(senone "$@")
  COMP_CWORD=$#
  COMPREPLY=()
  _senone senone "${COMP_WORDS[-1]}"
  echo "${COMPREPLY[*]}"
}
expect_lines <(completions tran && completions score --ig && completions nnet-copy --bin && completions score da) \
  'transcribe transf-to-nnet' --ignore-case --binary ''
ls shipped/share/zsh/*/_senone shipped/share/fish/vendor_completions.d/senone.fish
