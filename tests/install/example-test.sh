# example-test.sh BUILD [NVCC]: installs cudamatrix, and uses it from a copy of the example outside the checkout.

set -euo pipefail

build=$(realpath "$1")
nvcc=${2-}
checkout=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d -t 'install test.XXXXXX')
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The package must work wherever it is moved, with no path into the checkout or the build.
cmake --install "$build" --component cudamatrix --prefix "$scratch/first" >/dev/null
mv first prefix
if grep --recursive --fixed-strings -e "$checkout/" -e "$checkout\"" -e "$build/" -e "$scratch" --include='*.cmake' prefix; then
  echo "FAILED: the package is not relocatable" >&2
  exit 1
fi

# Standard C++ headers have no dot or slash in their names.
if grep --recursive --extended-regexp --include='*.h' '#include <.*[./].*>' prefix; then
  echo "FAILED: a public header includes another library's" >&2
  exit 1
fi
find prefix/include/senone -name '*.h' -printf '#include "%P"\n' | g++ -std=c++20 -Iprefix/include/senone -fsyntax-only -xc++ -

cp --recursive "$checkout/examples/table" table

# check_example FOLDER [CMAKE_OPTION...]
check_example() {
  cmake -S table -B "$1" -DCMAKE_CXX_COMPILER=g++ -DCMAKE_PREFIX_PATH="$scratch/prefix" "${@:2}"
  cmake --build "$1"
  "$1/table" | diff -u - <(
    cat <<'END'
x: 1 -2
largest magnitude at: 1
x + y: 11 18
M'x: -7 -8 -9
xx': 1 -2 -2 4
MM': 14 32 32 77
table: 101 1 2 3 0.5 102 4 4 4 0.25
END
  )
}

check_example with-g++ ${nvcc:+"-DCUDAToolkit_ROOT=$(dirname "$nvcc")/.."}
if [[ -n $nvcc ]]; then
  check_example with-nvcc -DWITH_NVCC=ON -DCMAKE_CUDA_COMPILER="$nvcc" -DCUDAToolkit_ROOT="$(dirname "$nvcc")/.."
fi
