#pragma once

#include <memory>

#include "cudamatrix/device.h"
#include "cudamatrix/solver.h"

namespace senone {

/// The BLAS and LAPACK inside OpenBLAS.
std::unique_ptr<Solver> NewLapackSolver(Device& device);

}  // namespace senone
