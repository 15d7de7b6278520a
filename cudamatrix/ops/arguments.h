#pragma once

#include <initializer_list>
#include <type_traits>
#include <utility>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/ops/overlap.h"
#include "cudamatrix/views.h"

// How operations check what they are given, and take a row or a column for a vector.

namespace senone::detail {

/// Throws unless the operands share a device and an element type, which it gives. A view that was never given
/// memory suits any.
ElementType CommonType(const char* operation, std::initializer_list<ConstTensorView> operands);
/// The same, for an operation that does not take bf16.
ElementType CommonReal(const char* operation, std::initializer_list<ConstTensorView> operands);
/// Throws unless `x` is one row or one column. Gives its length.
int64_t VectorSize(const char* operation, const char* label, ConstTensorView x);
/// Throws unless `x` is a vector of `size` values, as `matrix` needs.
void CheckVectorFor(const char* operation, const char* label, ConstTensorView x, int64_t size, ConstTensorView matrix);

/// a b for sizes, or the largest number if that overflows, so that it fits no matrix.
int64_t SaturatedProduct(int64_t a, int64_t b);

/// 1x0, 0x1, or 0x0 as a default constructor makes it.
constexpr bool IsEmptyVector(int64_t rows, int64_t cols) { return rows + cols <= 1; }

/// `x`, but as a column if it is a row and `other` a column of its length, and as 0x0 if both are empty vectors.
template <class View>
View AlongSameAxis(const View& x, ConstTensorView other) {
  if (IsEmptyVector(x.rows(), x.cols()) && IsEmptyVector(other.rows(), other.cols())) return {};
  const bool crosses = x.rows() == 1 && x.cols() > 1 && other.cols() == 1 && other.rows() == x.cols();
  return crosses ? View(*x.device(), x.type(), x.data(), x.cols(), 1, 1) : x;
}

/// The input and result of an element-wise operation, along the same axis. Throws if they overlap but in place.
template <class Input>
std::pair<Input, TensorView> CellByCell(const char* operation, const Input& x, TensorView y) {
  const std::pair views(AlongSameAxis(x, y), AlongSameAxis(y, x));
  CheckSameOrApart(operation, views.first, views.second);
  return views;
}

/// Whether to go through a three-way array by its rows, and not run by run: runs that are short or not aligned leave a
/// GPU's threads too little to do.
inline bool GoesByRow(ConstTensorView runs) {
  return runs.Bytes() > 0 && runs.device()->properties().is_gpu && runs.cols() * SizeOf(runs.type()) % 16 != 0 &&
         runs.rows() >= 1024;
}

/// A vector's values side by side: its own memory, or a copy if it is a column of a wider matrix or overlaps
/// `apart_from`.
template <class T>
class DenseVector : public VectorView<T> {
  using Plain = std::remove_const_t<T>;

 public:
  /// `keep` says whether a copy needs the values.
  explicit DenseVector(MatrixView<T> x, ConstTensorView apart_from = {}, bool keep = true) : source_(x) {
    if (x.device() == nullptr) return;
    if ((x.rows() > 1 && x.cols() == 1 && x.stride() != 1) || Overlap(x, apart_from)) {
      copy_ = CuMatrix<Plain>(*x.device(), x.rows(), x.cols(), Contents::kUndefined);
      if (keep) Copy(x, copy_);
    }
    VectorView<T>::operator=({*x.device(), copy_.data() == nullptr ? x.data() : copy_.data(), x.rows() * x.cols()});
  }

  void WriteBack() const {
    if (copy_.data() != nullptr) Copy(copy_, source_);
  }

 private:
  MatrixView<T> source_;
  CuMatrix<Plain> copy_;
};

}  // namespace senone::detail
