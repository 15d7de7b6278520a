#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {

/// Output is buffered, so a full disk may show only now.
inline void FinishStandardOutput() {
  if (std::fflush(stdout) != 0) throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  if (std::ferror(stdout) != 0) throw Error("cannot write to standard output");
}

}  // namespace senone
