#include "cudamatrix/cu-matrix.h"

#include <fmt/core.h>

#include <limits>

#include "cudamatrix/error.h"

namespace senone {

MemoryPool::Block AllocateMatrix(Device& device, int64_t rows, int64_t cols, int64_t element_bytes) {
  if (rows < 0 || cols < 0 || (cols > 0 && rows > std::numeric_limits<int64_t>::max() / element_bytes / cols)) {
    throw Error(fmt::format("cannot make a matrix of {}", ShapeText(rows, cols)));
  }
  try {
    return device.Memory().Allocate(rows * cols * element_bytes);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot make a matrix of {}: {}", ShapeText(rows, cols), error.what()));
  }
}

Device& DeviceToResizeOn(Device* device) {
  if (device == nullptr) throw Error("Resize: it was made without a device; assign one that was made on a device");
  return *device;
}

}  // namespace senone
