#!/usr/bin/env bash
# python-env.sh REQUIREMENTS LINK: points LINK at a Python environment that holds the requirements. The environment
# lives in the user's cache, so that clones and build folders share one copy of a large download.

set -euo pipefail

requirements=$1
link=$2
environment=${XDG_CACHE_HOME:-$HOME/.cache}/senone/$(basename "$requirements" .txt)

# The copy of the requirements is written last, so an interrupted installation is done again.
if ! cmp --silent "$requirements" "$environment/requirements.txt" || [[ ! -x $environment/bin/python ]]; then
  "$(dirname "$0")/install-packages.sh" python3-venv
  python3 -m venv --clear "$environment"
  "$environment/bin/python" -m pip install --no-compile --requirement "$requirements"
  cp "$requirements" "$environment/requirements.txt"
fi
mkdir -p "$(dirname "$link")"
ln --symbolic --force --no-target-directory "$environment" "$link"
