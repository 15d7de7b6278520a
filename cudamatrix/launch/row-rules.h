#pragma once

#include <cstdint>

#include "cudamatrix/launch/domain.h"

// Which row of memory goes with a place. `Offset` finds it, and `Fits` says whether a matrix has the shape for it.

namespace senone {

struct SameRow {
  static constexpr bool kVariesByRow = true;
  SENONE_HOST_DEVICE static int64_t Offset(Place place, int64_t stride) { return place.row * stride; }
  static bool Fits(int64_t rows, int64_t cols, const Domain& domain) {
    return rows == domain.rows && cols == domain.cols;
  }
};

struct OnlyRow {
  static constexpr bool kVariesByRow = false;
  SENONE_HOST_DEVICE static int64_t Offset(Place /*place*/, int64_t /*stride*/) { return 0; }
  static bool Fits(int64_t rows, int64_t cols, const Domain& domain) { return rows == 1 && cols == domain.cols; }
};

struct SegmentRow {
  static constexpr bool kVariesByRow = false;
  SENONE_HOST_DEVICE static int64_t Offset(Place place, int64_t stride) { return place.segment * stride; }
  static bool Fits(int64_t rows, int64_t cols, const Domain& domain) {
    return rows == domain.num_segments && cols == domain.cols;
  }
};

struct FirstRowOfSpan {
  static constexpr bool kVariesByRow = false;
  const RowSpan* spans;
  SENONE_HOST_DEVICE int64_t Offset(Place place, int64_t stride) const { return spans[place.segment].begin * stride; }
  static bool Fits(int64_t /*rows*/, int64_t cols, const Domain& domain) { return cols == domain.cols; }
};

/// The indices are on the device, and the caller has checked them. A negative one, for padding, finds row 0.
struct IndexedRow {
  static constexpr bool kVariesByRow = true;
  const int32_t* indices;
  SENONE_HOST_DEVICE int64_t Offset(Place place, int64_t stride) const {
    return indices[place.row] < 0 ? 0 : indices[place.row] * stride;
  }
  static bool Fits(int64_t /*rows*/, int64_t cols, const Domain& domain) { return cols == domain.cols; }
};

/// In a repeated domain, row r of segment s starts `r * step` values into row s.
struct SliceOfRow {
  static constexpr bool kVariesByRow = true;
  int64_t step;
  SENONE_HOST_DEVICE int64_t Offset(Place place, int64_t stride) const {
    return place.segment * stride + place.row * step;
  }
  bool Fits(int64_t rows, int64_t cols, const Domain& domain) const {
    return rows == domain.num_segments && cols == domain.rows * step && step == domain.cols;
  }
};

}  // namespace senone
