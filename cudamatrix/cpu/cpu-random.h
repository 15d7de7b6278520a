#pragma once

#include "cudamatrix/device.h"

namespace senone {

/// Each value comes from a hash of its place, so the work is threaded and vectorised and still repeats.
void DrawOnCpu(const RandomDraw& draw, TensorView x);

}  // namespace senone
