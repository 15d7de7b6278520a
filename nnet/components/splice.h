#pragma once

#include "cudamatrix/views.h"

// Copies of a time-delay layer's taps side by side, in the device's workspace, for the product that comes next.
// `first` is the first tap's frames, and each further tap lies `step` elements on.

namespace senone {

/// A row holds one whole tap after another.
ConstTensorView SpliceTaps(ConstTensorView first, int taps, int64_t step);
/// A row holds all taps of one column after another.
ConstTensorView InterleaveTaps(ConstTensorView first, int taps, int64_t step);

}  // namespace senone
