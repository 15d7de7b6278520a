#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "cudamatrix/device.h"
#include "cudamatrix/ops/copy.h"
#include "cudamatrix/scalar-math.h"
#include "cudamatrix/views.h"

namespace senone {

enum class Contents : uint8_t { kZero, kUndefined };

/// A stride at which rows of any element type start on the 16-byte bounds that wide loads and tensor cores need.
constexpr int64_t AlignedStride(int64_t cols) { return RoundUp(cols, 8); }

/// Throws if either size is negative or their product cannot be addressed.
MemoryPool::Block AllocateMatrix(Device& device, int64_t rows, int64_t cols, int64_t element_bytes);
/// Throws if there is none.
Device& DeviceToResizeOn(Device* device);

/// A view that owns its memory. It moves, and is copied only by Copy.
template <class View>
class Owning : public View {
 public:
  Owning() = default;
  Owning(Owning&& other) noexcept { *this = std::move(other); }
  Owning& operator=(Owning&& other) noexcept {
    View::operator=(std::exchange<View>(other, View{}));
    block_ = std::move(other.block_);
    return *this;
  }

 protected:
  void Adopt(MemoryPool::Block block, const View& view, Contents contents) {
    block_ = std::move(block);
    View::operator=(view);
    if (contents == Contents::kZero) SetZero(view);
  }

 private:
  MemoryPool::Block block_;
};

template <class T>
class CuMatrix : public Owning<MatrixView<T>> {
 public:
  CuMatrix() = default;
  CuMatrix(Device& device, int64_t rows, int64_t cols, Contents contents = Contents::kZero) {
    // Only tensor cores gain more from aligned rows than the other operations do from having no gaps.
    const int64_t stride = std::is_same_v<T, Bf16> && cols > 0 ? AlignedStride(cols) : cols;
    MemoryPool::Block block = AllocateMatrix(device, rows, stride, sizeof(T));
    const MatrixView<T> view(device, reinterpret_cast<T*>(block.get()), rows, cols, stride);
    this->Adopt(std::move(block), view, contents);
  }
  /// `values` holds the rows one after another.
  CuMatrix(Device& device, int64_t rows, int64_t cols, std::span<const T> values)
      : CuMatrix(device, rows, cols, Contents::kUndefined) {
    CopyFromHost(values, *this);
  }

  /// On the same device. The old values are lost, unless it throws.
  void Resize(int64_t rows, int64_t cols, Contents contents = Contents::kZero) {
    *this = CuMatrix(DeviceToResizeOn(this->device()), rows, cols, contents);
  }
};

template <class T>
class CuVector : public Owning<VectorView<T>> {
 public:
  CuVector() = default;
  CuVector(Device& device, int64_t size, Contents contents = Contents::kZero) {
    MemoryPool::Block block = AllocateMatrix(device, 1, size, sizeof(T));
    const VectorView<T> view(device, reinterpret_cast<T*>(block.get()), size);
    this->Adopt(std::move(block), view, contents);
  }
  CuVector(Device& device, std::span<const T> values) : CuVector(device, std::ssize(values), Contents::kUndefined) {
    CopyFromHost(values, *this);
  }

  /// On the same device. The old values are lost, unless it throws.
  void Resize(int64_t size, Contents contents = Contents::kZero) {
    *this = CuVector(DeviceToResizeOn(this->device()), size, contents);
  }
};

}  // namespace senone
