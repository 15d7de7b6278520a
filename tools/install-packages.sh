#!/usr/bin/env bash
# install-packages.sh PACKAGE...: installs those of the Debian or Ubuntu packages that are missing.

set -euo pipefail

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt. If a step below fails, install its equivalents of: $*" >&2
  exit
fi

missing=()
for package; do
  [[ $(dpkg-query --show --showformat='${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
    missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}" >&2
apt_get=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes)
((EUID == 0)) || apt_get=(sudo "${apt_get[@]}")
"${apt_get[@]}" update
"${apt_get[@]}" install --no-install-recommends "${missing[@]}"
