# Sourced by the format and lint scripts, which run in the repository's root.

set -euo pipefail

# sources PATHSPEC...: the matching files that git tracks or would track, each ended by a NUL.
sources() {
  # Unlike git ls-files, this leaves out deleted files. Its status is 1 when nothing matches.
  git grep --untracked --files-with-matches --null '' -- "$@" || (($? == 1))
}

# with_files [XARGS_OPTION...] COMMAND...: runs COMMAND on the files from sources(), if there are any.
with_files() { xargs --null --no-run-if-empty "$@"; }
