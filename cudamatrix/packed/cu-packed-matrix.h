#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/packed/triangle-layout.h"

namespace senone {

/// The lower triangle of a square matrix of float or double, stored by rows with no gaps. It owns its memory, moves,
/// and is copied only by CopyFromPacked. One on Device::Cpu() is a host matrix.
template <class T>
class CuPackedMatrix {
 public:
  /// An empty host matrix.
  CuPackedMatrix() = default;
  explicit CuPackedMatrix(Device& device, int64_t rows = 0, Contents contents = Contents::kZero);
  /// `values` holds the triangle's rows one after another.
  CuPackedMatrix(Device& device, int64_t rows, std::span<const T> values);
  CuPackedMatrix(CuPackedMatrix&& other) noexcept { *this = std::move(other); }
  CuPackedMatrix& operator=(CuPackedMatrix&& other) noexcept {
    device_ = other.device_;
    rows_ = std::exchange(other.rows_, 0);
    block_ = std::move(other.block_);
    return *this;
  }

  Device* device() const { return device_; }
  int64_t rows() const { return rows_; }
  /// How many values it stores.
  int64_t size() const { return PackedSize(rows_); }
  T* data() { return reinterpret_cast<T*>(block_.get()); }
  const T* data() const { return reinterpret_cast<const T*>(block_.get()); }
  /// The stored values, for any operation on vectors.
  VectorView<T> values() { return {*device_, data(), size()}; }
  VectorView<const T> values() const { return {*device_, data(), size()}; }

  /// The old values are not kept.
  void Resize(int64_t rows, Contents contents = Contents::kZero);
  /// Exchanges sizes and values. Each matrix keeps its device; on one device nothing is copied.
  void Swap(CuPackedMatrix& other);

 private:
  void Allocate(const char* operation, int64_t rows);

  Device* device_ = &Device::Cpu();
  int64_t rows_ = 0;
  /// Holds AlignedStride(size()) values, so that a wide access may run past the last.
  MemoryPool::Block block_;
};

/// A symmetric matrix.
template <class T>
class CuSpMatrix : public CuPackedMatrix<T> {
 public:
  using CuPackedMatrix<T>::CuPackedMatrix;
};

/// A lower triangular matrix.
template <class T>
class CuTpMatrix : public CuPackedMatrix<T> {
 public:
  using CuPackedMatrix<T>::CuPackedMatrix;
};

}  // namespace senone
