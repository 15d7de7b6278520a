#pragma once

#include <cstdint>

#include "cudamatrix/packed/cu-packed-matrix.h"

namespace senone {

/// Checks the operands of one operation against its packed matrix. Errors call each by its `label`.
class OperandChecks {
 public:
  template <class T>
  OperandChecks(const char* operation, const char* label, const CuPackedMatrix<T>& matrix)
      : operation_(operation),
        label_(label),
        device_(matrix.device()),
        rows_(matrix.rows()),
        type_(ElementTypeOf<T>()) {}

  /// Of the same size, on any device.
  void SameRows(const char* label, int64_t rows) const { Shape(label, rows, rows, rows == rows_); }
  /// Of the same size and on the same device.
  template <class T>
  void Packed(const char* label, const CuPackedMatrix<T>& other) const {
    SameRows(label, other.rows());
    CheckSameDevice(operation_, other.device(), device_);
  }
  /// Of the same size and element type, and on the same device.
  void Square(const char* label, ConstTensorView x) const { View(label, x, x.rows() == rows_ && x.cols() == rows_); }
  /// The same for a row or a column.
  void Vector(const char* label, ConstTensorView x) const {
    View(label, x, Min(x.rows(), x.cols()) <= 1 && x.rows() * x.cols() == rows_);
  }
  /// For any other shape, of which the caller says whether it `fits`. With `may_widen`, float does for double.
  void View(const char* label, ConstTensorView x, bool fits, bool may_widen = false) const;

 private:
  void Shape(const char* label, int64_t rows, int64_t cols, bool fits) const;

  const char* operation_;
  const char* label_;
  const Device* device_;
  int64_t rows_;
  ElementType type_;
};

}  // namespace senone
