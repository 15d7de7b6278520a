#pragma once

#include "cudamatrix/device.h"

namespace senone {

/// From cuRAND's Philox generator, inside our own kernel, so that any view is filled in one pass.
void DrawOnGpu(const RandomDraw& draw, TensorView x);

}  // namespace senone
