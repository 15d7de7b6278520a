#include "cudamatrix/packed/scratch.h"

#include <fmt/core.h>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/error.h"

namespace senone {

MemoryPool::Block AllocateFor(const char* operation, int64_t rows, Device& device, size_t bytes) {
  try {
    return device.Memory().Allocate(bytes);
  } catch (const Error& error) {
    throw Error(fmt::format("{} of {}: {}", operation, ShapeText(rows, rows), error.what()));
  }
}

ScratchMatrix::ScratchMatrix(const char* operation, Device& device, ElementType type, int64_t rows, int64_t cols)
    : block_(AllocateFor(operation, cols, device, rows * AlignedStride(cols) * SizeOf(type))) {
  TensorView::operator=({device, type, block_.get(), rows, cols, AlignedStride(cols)});
}

}  // namespace senone
