#include "cudamatrix/packed/cu-packed-matrix.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/packed/scratch.h"

namespace senone {
namespace {

// More than any memory holds, and few enough that no size overflows.
constexpr int64_t kMostRows = int64_t{1} << 28U;

}  // namespace

template <class T>
CuPackedMatrix<T>::CuPackedMatrix(Device& device, int64_t rows, Contents contents) : device_(&device) {
  Allocate("CuPackedMatrix", rows);
  if (contents == Contents::kZero) SetZero(values());
}

template <class T>
CuPackedMatrix<T>::CuPackedMatrix(Device& device, int64_t rows, std::span<const T> values)
    : CuPackedMatrix(device, rows, Contents::kUndefined) {
  if (std::ssize(values) != size()) {
    throw Error(fmt::format("CuPackedMatrix: {} rows hold {} values, not {}", rows, size(), values.size()));
  }
  CopyFromHost(values, this->values());
}

template <class T>
void CuPackedMatrix<T>::Resize(int64_t rows, Contents contents) {
  if (rows != rows_) Allocate("Resize", rows);
  if (contents == Contents::kZero) SetZero(values());
}

template <class T>
void CuPackedMatrix<T>::Swap(CuPackedMatrix& other) {
  if (device_ == other.device_) return std::swap(*this, other);
  const auto copy_to = [](Device& device, const CuPackedMatrix& source) {
    CuPackedMatrix copy(device);
    copy.Allocate("Swap", source.rows());
    Copy(source.values(), copy.values());
    return copy;
  };
  CuPackedMatrix incoming = copy_to(*device_, other);
  other = copy_to(*other.device_, *this);
  *this = std::move(incoming);
}

template <class T>
void CuPackedMatrix<T>::Allocate(const char* operation, int64_t rows) {
  if (rows < 0 || rows > kMostRows) {
    throw Error(fmt::format("{}: cannot make a packed matrix of {}", operation, ShapeText(rows, rows)));
  }
  block_ = AllocateFor(operation, rows, *device_, AlignedStride(PackedSize(rows)) * sizeof(T));
  rows_ = rows;
}

template class CuPackedMatrix<float>;
template class CuPackedMatrix<double>;

}  // namespace senone
