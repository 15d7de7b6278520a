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
  if (!std::isfinite(value)) throw Diverged(fmt::format("the {} is no longer finite", name));
}

}  // namespace senone
