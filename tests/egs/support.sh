# Sourced by each test. Moves to a scratch folder, $scratch, whose name has a space in it; $egs holds the recipes.

set -euo pipefail

egs=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../egs")
scratch=$(realpath "$(mktemp -d -t 'egs test.XXXXXX')")
export egs scratch
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
  exit 1
}

# expect_lines FILE LINE...
expect_lines() {
  diff -u <(printf '%s\n' "${@:2}") "$1" >&2 || fail "$1 differs"
}

# expect_failure STATUS MESSAGE COMMAND...
expect_failure() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output == *"$2"* ]] || fail "wanted status $1 and '$2', got $status and '$output'"
}
