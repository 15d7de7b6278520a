#pragma once

#include <cstdint>

#include "cudamatrix/device.h"
#include "cudamatrix/views.h"

namespace senone {

/// The cells that a launcher visits.
struct Domain {
  Device* device;
  int64_t rows;
  int64_t cols;
  /// What errors call the matrix that gave the shape.
  const char* label = "the result";
  /// Per row, on the device: negative for padding. There the functor is not called and outputs are set to zero.
  const int32_t* row_mask = nullptr;
  /// On the device. If given, only these rows are visited, and each segment has sums of its own.
  const RowSpan* segments = nullptr;
  int64_t num_segments = 1;
  bool is_second_pass = false;

  Domain Masked(const int32_t* mask) const {
    Domain masked = *this;
    masked.row_mask = mask;
    return masked;
  }

  /// For a pass over what the launch before has gone through. A GPU then starts from the last rows, which are still in
  /// its cache.
  Domain Again() const {
    Domain again = *this;
    again.is_second_pass = true;
    return again;
  }

  Domain BySegment(const RowSpan* spans, int64_t count) const {
    Domain split = *this;
    split.segments = spans;
    split.num_segments = count;
    return split;
  }

  /// `count` segments that each have all of the rows, for operands with a third axis.
  Domain Repeated(int64_t count) const { return BySegment(nullptr, count); }

  int64_t MeanSegmentRows() const { return segments == nullptr ? rows : (rows + num_segments - 1) / num_segments; }
  int64_t Cells() const { return rows * cols * (segments == nullptr ? num_segments : 1); }
  /// Whether it is every cell of one matrix.
  bool IsPlain() const { return row_mask == nullptr && segments == nullptr && num_segments == 1; }

  SENONE_HOST_DEVICE int64_t Begin(int64_t segment) const { return segments == nullptr ? 0 : segments[segment].begin; }
  SENONE_HOST_DEVICE int64_t End(int64_t segment) const { return segments == nullptr ? rows : segments[segment].end; }
  /// A segment that was given no rows has no sums.
  SENONE_HOST_DEVICE bool HasSums(int64_t segment) const { return segments == nullptr || segments[segment].size() > 0; }
  SENONE_HOST_DEVICE bool IsReal(int64_t row) const { return row_mask == nullptr || row_mask[row] >= 0; }
};

/// Every cell of a matrix.
template <class View>
Domain Over(const View& view, const char* label = "the result") {
  return {view.device(), view.rows(), view.cols(), label};
}

/// Where a launcher stands when it opens a row of an operand.
struct Place {
  int64_t row;
  int64_t segment;
};

}  // namespace senone
