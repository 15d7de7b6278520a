#!/usr/bin/env bash
# fuzz.sh BUILD SECONDS NAME...: runs each fuzzer for that much processor time, and fails at the first crash, leak, hang
# or large allocation. The inputs that it finds stay in BUILD/inputs for the next run, and a bad one in BUILD/faults.

set -euo pipefail

build=$(realpath "$1")
seconds=$2
mkdir -p "$build/faults"
# Files in memory are many times faster to write.
export TMPDIR=/dev/shm OMP_NUM_THREADS=1
for name in "${@:3}"; do
  (
    ulimit -S -t "$seconds"
    exec "$build/tests/fuzz/fuzz-$name" -max_len=16384 -timeout=10 -malloc_limit_mb=256 -rss_limit_mb=2048 \
      -close_fd_mask=2 -print_final_stats=1 -artifact_prefix="$build/faults/$name-" "$build/inputs/$name"
  )
done
