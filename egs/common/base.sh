# Sourced first by every script of the recipes.

set -euo pipefail
# Without this, a failure inside $(...) would go unnoticed.
shopt -s inherit_errexit

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Exit status 2 means wrong usage, as it does for senone.
usage_error() {
  echo "$*" >&2
  exit 2
}
