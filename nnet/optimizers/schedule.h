#pragma once

#include <cmath>
#include <cstdint>

#include "cudamatrix/scalar-math.h"

namespace senone {

/// The learning rate rises in a line to its peak, then falls along half a cosine to a share of it, and stays there.
struct Schedule {
  float peak = 1e-3F;
  int64_t warmup_steps = 0;
  int64_t total_steps = 1;
  /// At 1 there is no decay.
  float final_share = 1;

  /// Steps count from 0.
  SENONE_HOST_DEVICE float Rate(int64_t step) const {
    if (step < warmup_steps) return peak * static_cast<float>(step + 1) / static_cast<float>(warmup_steps);
    const float progress =
        static_cast<float>(step - warmup_steps) / static_cast<float>(Max<int64_t>(total_steps - warmup_steps, 1));
    const float height = (1 + std::cos(3.14159265F * Min(progress, 1.0F))) / 2;
    return peak * (final_share + (1 - final_share) * height);
  }
};

}  // namespace senone
