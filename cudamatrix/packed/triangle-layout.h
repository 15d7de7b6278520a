#pragma once

#include <cmath>
#include <cstdint>

#include "cudamatrix/host-device.h"

// A lower triangle stored by rows with no gaps: (0,0) (1,0) (1,1) (2,0) ...

namespace senone {

/// How many values the first `rows` rows hold, which is also where the next row begins.
SENONE_HOST_DEVICE constexpr int64_t PackedSize(int64_t rows) { return rows * (rows + 1) / 2; }

struct TriangleCell {
  int32_t row;
  int32_t col;
};

/// The cell that is stored at `index`.
SENONE_HOST_DEVICE TriangleCell TriangleCellAt(int64_t index) {
  // A float's root is cheap on every GPU, and near enough for the loops to correct.
  auto row = static_cast<int32_t>(std::sqrt(2 * static_cast<float>(index) + 0.25F) - 0.5F);
  while (PackedSize(row) > index) --row;
  while (PackedSize(row + 1) <= index) ++row;
  return {row, static_cast<int32_t>(index - PackedSize(row))};
}

}  // namespace senone
