#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string_view>

#include "cudamatrix/error.h"

namespace senone {

class Diverged : public Error {
 public:
  explicit Diverged(std::string_view sign)
      : Error(fmt::format("training diverged: {}; try a lower --learning-rate", sign)) {}
};

/// Throws unless `value`, such as the "validation loss", is finite.
inline void CheckNotDiverged(std::string_view name, double value) {
  // CTC stands -1e30 for the logarithm of 0, so its loss may stop there and never overflow.
  constexpr double kAsGoodAsInfinite = 1e25;
  if (!(std::abs(value) < kAsGoodAsInfinite)) throw Diverged(fmt::format("the {} is no longer finite", name));
}

}  // namespace senone
