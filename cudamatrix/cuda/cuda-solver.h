#pragma once

#include <memory>

#include "cudamatrix/device.h"
#include "cudamatrix/solver.h"

namespace senone {

/// cuSOLVER and cuBLAS, each loaded when an operation first needs it.
std::unique_ptr<Solver> NewCudaSolver(Device& device);

}  // namespace senone
