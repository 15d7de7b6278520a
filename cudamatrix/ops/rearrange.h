#pragma once

#include <cstdint>
#include <span>

#include "cudamatrix/cu-matrix.h"

// Copies, of float or double, that put the values in another order.

namespace senone {

/// Row numbers on a device. They are examined once, here, so that no operation need wait to learn of a wrong one.
class RowIndices {
 public:
  static constexpr int32_t kNone = -1;

  /// Throws for a number below kNone.
  RowIndices(Device& device, std::span<const int32_t> rows);

  VectorView<const int32_t> view() const { return rows_; }
  int32_t largest() const { return largest_; }
  /// Whether each names a row, and no two the same.
  bool distinct() const { return distinct_; }

 private:
  CuVector<int32_t> rows_;
  int32_t largest_ = kNone;
  bool distinct_ = true;
};

/// y = x'.
void Transpose(ConstTensorView x, TensorView y);
/// Row r of y becomes row indices[r] of x, or zero for kNone.
void GatherRows(ConstTensorView x, const RowIndices& indices, TensorView y);
/// The same for float, with numbers on the device that the caller vouches for.
void GatherUncheckedRows(MatrixView<const float> x, VectorView<const int32_t> rows, MatrixView<float> y);
/// Row indices[r] of y becomes row r of x. The indices are distinct, and y's other rows stay as they are.
void ScatterRows(ConstTensorView x, const RowIndices& indices, TensorView y);

}  // namespace senone
