#pragma once

#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "cudamatrix/device.h"
#include "cudamatrix/views.h"

// Operations that move bytes and compute nothing. The host's memory is the CPU device's.

namespace senone {

enum class CopyMode : uint8_t {
  kWait,    ///< A copy between devices has finished on return.
  kQueued,  ///< It has only been queued: the host's side is staging memory, left alone until the device gets there.
};

namespace detail {

template <class T>
auto AsBytes(const MatrixView<T>& view) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  constexpr auto kSize = static_cast<int64_t>(sizeof(T));
  return MatrixView<Byte>(*view.device(), reinterpret_cast<Byte*>(view.data()), view.rows(), view.cols() * kSize,
                          view.stride() * kSize);
}

void CheckCopy(int64_t from_rows, int64_t from_cols, int64_t to_rows, int64_t to_cols);
void CopyBytes(MatrixView<const char> from, MatrixView<char> to, CopyMode mode);
/// Within a GPU, where a kernel is twice as fast as the driver's copy of rows that have gaps.
void CopyWords(MatrixView<const float> from, MatrixView<float> to);
void ZeroBytes(MatrixView<char> bytes);

}  // namespace detail

/// Copies within a device or between two.
template <class T>
void Copy(std::type_identity_t<MatrixView<const T>> from, MatrixView<T> to, CopyMode mode = CopyMode::kWait) {
  detail::CheckCopy(from.rows(), from.cols(), to.rows(), to.cols());
  if (to.rows() > 0 && to.cols() > 0) detail::CopyBytes(detail::AsBytes(from), detail::AsBytes(to), mode);
}

/// `values` holds the rows one after another.
template <class T>
void CopyFromHost(std::type_identity_t<std::span<const T>> values, MatrixView<T> to) {
  if (std::ssize(values) != to.rows() * to.cols()) detail::CheckCopy(1, std::ssize(values), to.rows(), to.cols());
  Copy(MatrixView<const T>(Device::Cpu(), values.data(), to.rows(), to.cols()), to);
}

/// Gives the rows one after another.
template <class T>
auto CopyToHost(MatrixView<T> from) {
  std::vector<std::remove_const_t<T>> values(from.rows() * from.cols());
  Copy(from, MatrixView(Device::Cpu(), values.data(), from.rows(), from.cols()));
  return values;
}

template <class T>
void SetZero(MatrixView<T> x) {
  if (x.rows() > 0 && x.cols() > 0) detail::ZeroBytes(detail::AsBytes(x));
}

void SetZero(TensorView x);

}  // namespace senone
