#!/usr/bin/env bash
# run.sh PYTHON [pytest option...]: runs this folder's tests, or exits with the status for "skipped" without PYTHON.

set -euo pipefail

python=$1
shift
if [[ ! -x $python ]]; then
  echo "$python is absent: 'make test' sets it up" >&2
  exit 77
fi
exec "$python" -m pytest -q -p no:cacheprovider "$(dirname "$0")" "$@"
