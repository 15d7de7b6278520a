#!/usr/bin/env bash
# format.sh [--check]: formats the C++ and Python files, or fails if that would change one.

source "$(dirname "$0")/sources.sh"

if [[ ${1-} == --check ]]; then clang_format_mode=(--dry-run --Werror); else clang_format_mode=(-i); fi

sources '*.cc' '*.h' '*.cu' '*.cuh' | with_files clang-format "${clang_format_mode[@]}"
sources '*.py' | with_files ruff format "$@"
