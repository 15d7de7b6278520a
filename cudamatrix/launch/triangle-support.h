#pragma once

#include <cstdint>

#include "cudamatrix/packed/triangle-layout.h"
#include "cudamatrix/scalar-math.h"

namespace senone {

/// The sides of a full matrix's diagonal that get a triangle's values.
struct FilledSides {
  bool below;
  bool above;
};

/// A matrix or its transpose.
template <class T>
struct StridedMatrix {
  const T* data;
  int32_t rows;
  int32_t cols;
  int64_t row_step;
  int64_t col_step;
};

/// How many partial sums a device may hand to the host.
inline constexpr int64_t kMostTriangleSums = 512;

}  // namespace senone
