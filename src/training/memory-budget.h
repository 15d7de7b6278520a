#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "cudamatrix/device.h"

namespace senone {

/// From now on the device's matrices take no more than this many GiB, if that is given.
void LimitMemory(Device& device, std::optional<double> gibibytes);

/// What steps in parts of some size come to.
struct PartCost {
  /// Of the largest part.
  int64_t rows;
  /// Of the planned buffers, which are not yet in use.
  int64_t bytes;
};

/// `rows`, or else a smaller size of part whose cost is within both the limit and the device's free memory. Throws,
/// with what is needed, if not even `fewest_rows` is.
int64_t FitParts(Device& device, std::optional<double> gibibytes, int64_t rows, int64_t fewest_rows,
                 const std::function<PartCost(int64_t rows)>& cost_of);

}  // namespace senone
