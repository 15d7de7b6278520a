#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "cudamatrix/element-type.h"

namespace senone {

class Device;

/// "64x40".
std::string ShapeText(int64_t rows, int64_t cols);
/// Throws unless [first, first + count) lies in [0, size).
void CheckRange(std::string_view operation, int64_t first, int64_t count, int64_t size);
/// Throws "OPERATION: A is 2x3 but B is 4x5".
[[noreturn]] void ThrowMisfit(std::string_view operation, std::string_view a, int64_t a_rows, int64_t a_cols,
                              std::string_view b, int64_t b_rows, int64_t b_cols);
/// Throws unless the two are the same.
void CheckElementType(ElementType actual, ElementType expected);

template <class T>
class VectorView;

/// Rows of values on a device, `stride` elements apart, in memory that something else owns. As with std::span, the
/// constness of T, not of the view, says whether the values may change.
template <class T>
class MatrixView {
 public:
  MatrixView() = default;
  MatrixView(Device& device, T* data, int64_t rows, int64_t cols, int64_t stride)
      : device_(&device), data_(data), rows_(rows), cols_(cols), stride_(stride) {}
  MatrixView(Device& device, T* data, int64_t rows, int64_t cols) : MatrixView(device, data, rows, cols, cols) {}
  template <class U>
    requires std::is_same_v<const U, T>
  MatrixView(const MatrixView<U>& other)
      : device_(other.device()),
        data_(other.data()),
        rows_(other.rows()),
        cols_(other.cols()),
        stride_(other.stride()) {}

  Device* device() const { return device_; }
  T* data() const { return data_; }
  int64_t rows() const { return rows_; }
  int64_t cols() const { return cols_; }
  int64_t stride() const { return stride_; }

  MatrixView RowRange(int64_t first, int64_t count) const {
    CheckRange("RowRange", first, count, rows_);
    return {*device_, data_ + first * stride_, count, cols_, stride_};
  }
  MatrixView ColRange(int64_t first, int64_t count) const {
    CheckRange("ColRange", first, count, cols_);
    return {*device_, data_ + first, rows_, count, stride_};
  }
  VectorView<T> Row(int64_t row) const { return {*device_, RowRange(row, 1).data(), cols_}; }
  /// A matrix of one column, which operations take for a vector too.
  MatrixView Col(int64_t col) const { return ColRange(col, 1); }

 private:
  Device* device_ = nullptr;
  T* data_ = nullptr;
  int64_t rows_ = 0;
  int64_t cols_ = 0;
  int64_t stride_ = 0;
};

/// Consecutive values on a device: a matrix of one row, so every operation on matrices takes it.
template <class T>
class VectorView : public MatrixView<T> {
 public:
  VectorView() = default;
  VectorView(Device& device, T* data, int64_t size) : MatrixView<T>(device, data, 1, size) {}
  template <class U>
    requires std::is_same_v<const U, T>
  VectorView(const VectorView<U>& other) : MatrixView<T>(other) {}

  int64_t size() const { return this->cols(); }

  VectorView Range(int64_t first, int64_t count) const {
    CheckRange("Range", first, count, size());
    return {*this->device(), this->data() + first, count};
  }
};

/// A matrix view whose element type is known at run time, so that one network runs in either precision.
template <class Void>
class BasicTensorView {
  template <class T>
  using Element = std::conditional_t<std::is_const_v<Void>, const T, T>;

 public:
  BasicTensorView() = default;
  BasicTensorView(Device& device, ElementType type, Void* data, int64_t rows, int64_t cols, int64_t stride)
      : device_(&device), data_(data), rows_(rows), cols_(cols), stride_(stride), type_(type) {}
  template <class T>
    requires std::is_convertible_v<T*, Void*>
  BasicTensorView(const MatrixView<T>& other) : BasicTensorView(other, ElementTypeOf<T>()) {}
  template <class Other>
    requires std::is_same_v<const Other, Void>
  BasicTensorView(const BasicTensorView<Other>& other) : BasicTensorView(other, other.type()) {}

  Device* device() const { return device_; }
  Void* data() const { return data_; }
  int64_t rows() const { return rows_; }
  int64_t cols() const { return cols_; }
  int64_t stride() const { return stride_; }
  ElementType type() const { return type_; }
  int64_t Bytes() const { return rows_ * cols_ * SizeOf(type_); }

  /// `count` rows from `first` on, `step` apart.
  BasicTensorView RowRange(int64_t first, int64_t count, int64_t step = 1) const {
    CheckRange("RowRange", first, count == 0 ? 0 : (count - 1) * step + 1, rows_);
    return {*device_, type_, Offset(first * stride_), count, cols_, stride_ * step};
  }
  BasicTensorView ColRange(int64_t first, int64_t count) const {
    CheckRange("ColRange", first, count, cols_);
    return {*device_, type_, Offset(first), rows_, count, stride_};
  }
  /// The same rows, each running on into the memory after it, so that they may overlap.
  BasicTensorView Widened(int64_t cols) const { return {*device_, type_, data_, rows_, cols, stride_}; }

  /// A view that was never given memory is of every type.
  template <class T>
  MatrixView<Element<T>> As() const {
    if (device_ == nullptr) return {};
    CheckElementType(type_, ElementTypeOf<T>());
    return {*device_, static_cast<Element<T>*>(data_), rows_, cols_, stride_};
  }

 private:
  template <class View>
  BasicTensorView(const View& view, ElementType type)
      : device_(view.device()),
        data_(view.data()),
        rows_(view.rows()),
        cols_(view.cols()),
        stride_(view.stride()),
        type_(type) {}

  Void* Offset(int64_t elements) const { return static_cast<Element<char>*>(data_) + elements * SizeOf(type_); }

  Device* device_ = nullptr;
  Void* data_ = nullptr;
  int64_t rows_ = 0;
  int64_t cols_ = 0;
  int64_t stride_ = 0;
  ElementType type_ = ElementType::kFloat;
};

using TensorView = BasicTensorView<void>;
using ConstTensorView = BasicTensorView<const void>;

/// Calls `body.operator()<T>()` with the C++ type of a network's storage, Bf16 or float.
template <class Body>
auto WithStorage(ElementType type, const Body& body) {
  if (type == ElementType::kBf16) return body.template operator()<Bf16>();
  CheckElementType(type, ElementType::kFloat);
  return body.template operator()<float>();
}

/// The same for the operations that exist for float and double.
template <class Body>
auto WithReal(ElementType type, const Body& body) {
  if (type == ElementType::kDouble) return body.template operator()<double>();
  CheckElementType(type, ElementType::kFloat);
  return body.template operator()<float>();
}

/// The same for all three types.
template <class Body>
auto WithAnyType(ElementType type, const Body& body) {
  if (type == ElementType::kBf16) return body.template operator()<Bf16>();
  return WithReal(type, body);
}

/// Rows [begin, end) of a matrix, such as one utterance's frames in a batch.
struct RowSpan {
  int32_t begin = 0;
  int32_t end = 0;

  SENONE_HOST_DEVICE int32_t size() const { return end - begin; }
};

}  // namespace senone
