#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <ostream>
#include <vector>

#include "cudamatrix/cu-matrix.h"

namespace senone {

struct MatrixShape {
  int64_t rows;
  int64_t cols;
  /// Whether rows start on the 16-byte bounds that wide loads need.
  bool aligned = true;
  /// Whether each row follows straight on from the one before.
  bool contiguous = false;
};

inline std::ostream& operator<<(std::ostream& out, const MatrixShape& shape) {
  return out << ShapeText(shape.rows, shape.cols) << (shape.aligned ? "" : " unaligned")
             << (shape.contiguous ? " contiguous" : "");
}

/// Empty, tall, wide and odd shapes in each layout, some large enough for sums in several parts.
std::vector<MatrixShape> AwkwardShapes();

inline double NotANumber(int64_t /*row*/, int64_t /*col*/) { return std::nan(""); }

using CellFunction = std::function<double(int64_t row, int64_t col)>;

/// A view of random values in [-1, 1], with guard values before, between and after its rows.
class GuardedMatrix {
 public:
  GuardedMatrix(Device& device, ElementType type, const MatrixShape& shape, uint32_t seed);

  TensorView view() const { return view_; }
  /// The value that the cell was given, as its type stores it.
  double operator()(int64_t row, int64_t col) const { return values_[first_ + row * view_.stride() + col]; }
  void Fill(const CellFunction& value);

  /// Whether the guards are intact, and each cell on the device is within `tolerance` of `expected` but for rounding.
  testing::AssertionResult Holds(const CellFunction& expected, double tolerance = 0, double roundings = 1) const;

 private:
  int64_t first_;
  std::vector<double> values_;
  CuVector<std::byte> memory_;
  TensorView view_;
};

/// The largest relative error of a sum or product, for values stored as `type`.
double ArithmeticError(ElementType type);

}  // namespace senone
