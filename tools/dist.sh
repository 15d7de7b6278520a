#!/usr/bin/env bash
# dist.sh BUILD OUT [--tests]: makes the relocatable bundle OUT/senone and OUT/senone.tar.gz, on Debian or Ubuntu.
# With --tests it holds the test programs too, and the archive is OUT/senone-tests.tar.xz.
# The host supplies the C and C++ run times, OpenBLAS and CUDA's libraries; the bundle holds all the rest.

set -euo pipefail
shopt -s inherit_errexit

build=$1
out=$2
with_tests=${3-}
bundle=$out/senone

# CUDA's libraries need no entry: they are loaded on first use, not linked.
host_libraries='^(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+|openblas))\.so'

# bundle_library NAME PATH: copies a library and those that it needs, with their licences.
bundle_library() {
  local path package
  path=$(realpath -e "$2")
  install -D --mode=644 "$path" "$bundle/lib/$1"
  # A package may have recorded the file under /lib, of which /usr/lib is the real name.
  package=$(dpkg-query --search "*${path#/usr}" | cut -d : -f 1)
  install -D --mode=644 "/usr/share/doc/$package/copyright" "$bundle/licenses/$package"
  bundle_libraries "$path"
}

# bundle_libraries FILE: copies the libraries that FILE needs.
bundle_libraries() {
  local needed name
  needed=$(patchelf --print-needed "$1")
  for name in $needed; do
    [[ ! $name =~ $host_libraries && ! -f $bundle/lib/$name ]] || continue
    bundle_library "$name" "$(ldd "$1" | awk -v name="$name" '$1 == name { print $3 }')"
  done
}

# bundle_program PROGRAM FOLDER
bundle_program() {
  local copy=$bundle/$2/${1##*/}
  bundle_libraries "$1"
  install -D --strip "$1" "$copy"
  # An RPATH, unlike a RUNPATH, also serves the libraries' own dependencies. The OpenMP build of OpenBLAS comes before
  # the host's default one because it shares our threads.
  patchelf --force-rpath --set-rpath "\$ORIGIN/../lib:/usr/lib/$(g++ -print-multiarch)/openblas-openmp" "$copy"
}

rm -rf "$bundle"
cmake --install "$build" --component program --prefix "$(realpath -m "$bundle")" >/dev/null
# The recipes and Kaldi's names are easier to find at the top.
mv "$bundle/share/senone/egs" "$bundle/share/doc/senone"/* "$bundle"
rm -r "$bundle"/{libexec,share/doc,share/senone}
cp --archive "$build/kaldi" "$bundle"
bundle_program "$build/bin/senone" bin
archive=$bundle.tar.gz
compressor=gzip
if [[ $with_tests == --tests ]]; then
  for program in "$build"/tests/*-{test,driver}; do bundle_program "$program" tests; done
  archive=$bundle-tests.tar.xz
  # The programs hold the same kernels, which a dictionary this long stores once.
  compressor='xz --lzma2=preset=2,dict=256MiB'
fi
# The copyright files refer to these texts instead of quoting them.
grep --no-filename --only-matching --extended-regexp '/usr/share/common-licenses/[[:alnum:].-]*[[:alnum:]]' \
  "$bundle"/licenses/* | sort --unique | xargs install -D --mode=644 --target-directory="$bundle/licenses/common"
tar --create --use-compress-program="$compressor" --sort=name --owner=0 --group=0 --file "$archive" --directory "$out" senone

du --summarize --human-readable "$bundle" "$archive"
for runtime in GLIBC GLIBCXX; do
  echo "The host needs $(readelf --version-info "$bundle"/{bin,lib}/* |
    grep --only-matching "${runtime}_[0-9][0-9.]*" | sort --version-sort | tail -n 1) or later"
done
