#include "cudamatrix/cu-matrix.h"

#include <fmt/core.h>

#include <limits>

#include "cudamatrix/error.h"

namespace senone {

MemoryPool::Block AllocateMatrix(Device& device, int64_t rows, int64_t cols, int64_t element_bytes) {
  if (rows < 0 || cols < 0 || (cols > 0 && rows > std::numeric_limits<int64_t>::max() / element_bytes / cols)) {
    throw Error(fmt::format("cannot make a matrix of {}", ShapeText(rows, cols)));
  }
  return device.Memory().Allocate(rows * cols * element_bytes);
}

}  // namespace senone
