#!/usr/bin/env bash
# lint.sh BUILD: runs every linter, fastest first. BUILD is a folder configured with -DSENONE_CUDA=OFF.

source "$(dirname "$0")/sources.sh"

build=$1

tidy() {
  # clang-tidy comes without omp.h, so it falls back on g++'s headers.
  # -Wno-error leaves the choice of warnings to .clang-tidy, however BUILD was configured.
  with_files --max-args=1 --max-procs="$(nproc)" \
    clang-tidy --quiet -p "$build" --extra-arg=-Wno-error --extra-arg="-idirafter$(g++ -print-file-name=include)" "$@"
}

# The linker would silently give two classes of one name the same destructor.
if sources '*.h' '*.cuh' ':!tests' | with_files sed -nE 's/^(class|struct) (\w+)( final)? [{:].*/\2/p' |
  sort | uniq --repeated | grep .; then
  echo "Each of those names is given to two classes" >&2
  exit 1
fi
"$(dirname "$0")/format.sh" --check
sources '*.sh' '*.bash' .ci/run | with_files shellcheck
sources '*.py' | with_files ruff check
sources '*.py' ':!tests' | with_files mypy
sources '*.cc' ':!cudamatrix/cuda' | tidy

if nvcc=$(command -v nvcc); then
  toolkit=$(dirname "$(realpath "$nvcc")")/..
  # These files are not in BUILD, so clang-tidy borrows a neighbour's flags.
  sources 'cudamatrix/cuda/*.cc' | tidy --extra-arg="-isystem$toolkit/include"
  # These files include every launcher, so reading them as CUDA covers the kernels.
  sources cudamatrix/ops/{reductions,tap-products}.cc cudamatrix/packed/packed-products.cc |
    tidy --extra-arg-before=-xcuda --extra-arg=--cuda-host-only --extra-arg=--cuda-path="$toolkit"
else
  echo "nvcc is not on the PATH, so the GPU back end was not linted" >&2
fi
