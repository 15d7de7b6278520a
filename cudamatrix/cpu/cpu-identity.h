#pragma once

#include "cudamatrix/tuning/tuner.h"

namespace senone {

/// Its architecture is the instruction set in use, and its model includes the number of threads.
DeviceIdentity CpuIdentity(int threads);

}  // namespace senone
