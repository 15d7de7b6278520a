#pragma once

#include <cstddef>
#include <cstdint>

#include "cudamatrix/device.h"

namespace senone {

/// Memory for `operation` on a square matrix of `rows` rows. The error for too little names both.
MemoryPool::Block AllocateFor(const char* operation, int64_t rows, Device& device, size_t bytes);

/// A full matrix of undefined values that an operation works in.
class ScratchMatrix : public TensorView {
 public:
  ScratchMatrix(const char* operation, Device& device, ElementType type, int64_t rows, int64_t cols);

 private:
  MemoryPool::Block block_;
};

}  // namespace senone
