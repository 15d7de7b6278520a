#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "cudamatrix/device.h"

namespace senone {

/// Random numbers from cuRAND's Philox generator.
std::unique_ptr<RandomSource> NewCurandSource(cudaStream_t stream, uint64_t seed);

}  // namespace senone
