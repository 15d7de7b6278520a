#pragma once

#include <string>

#include "cudamatrix/device.h"
#include "cudamatrix/error.h"

// The launchers' bodies depend on the compiler, so each compiler's live in a namespace of their own. Otherwise the
// linker could give a file that nvcc compiled the CPU-only copy from one that g++ did.
#ifdef __CUDACC__
#define SENONE_LAUNCHERS with_gpu
#define SENONE_ON_GPU(name, ...) __VA_ARGS__
#else
#define SENONE_LAUNCHERS cpu_only
#define SENONE_ON_GPU(name, ...) \
  throw Error(std::string(name) + ": its file was compiled without nvcc, so it cannot run on the GPU")
#endif

namespace senone::detail {

/// A functor's arithmetic for each cell, for the profile: its `kFlops`, or else 1.
template <class Op>
constexpr double FlopsOf() {
  if constexpr (requires { Op::kFlops; })
    return Op::kFlops;
  else
    return 1;
}

}  // namespace senone::detail
