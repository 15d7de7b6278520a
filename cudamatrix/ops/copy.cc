#include "cudamatrix/ops/copy.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/arguments.h"

namespace senone {
namespace detail {
namespace {

template <class T>
bool IsContiguous(const MatrixView<T>& view) {
  return view.rows() == 1 || view.stride() == view.cols();
}

bool IsWords(MatrixView<const char> bytes) {
  return (reinterpret_cast<uintptr_t>(bytes.data()) | bytes.cols() | bytes.stride()) % sizeof(float) == 0;
}

template <class Word, class Byte>
MatrixView<Word> AsWords(MatrixView<Byte> bytes) {
  constexpr int64_t kSize = sizeof(Word);
  return {*bytes.device(), reinterpret_cast<Word*>(bytes.data()), bytes.rows(), bytes.cols() / kSize,
          bytes.stride() / kSize};
}

/// A row, cut into as many rows as `column` has.
template <class Byte>
MatrixView<Byte> ShapedLike(MatrixView<const char> column, MatrixView<Byte> row) {
  return {*row.device(), row.data(), column.rows(), column.cols()};
}

}  // namespace

void CheckCopy(int64_t from_rows, int64_t from_cols, int64_t to_rows, int64_t to_cols) {
  if (from_rows == to_rows && from_cols == to_cols) return;
  if (from_rows == to_cols && from_cols == to_rows && (from_rows == 1 || from_cols == 1)) return;
  if (IsEmptyVector(from_rows, from_cols) && IsEmptyVector(to_rows, to_cols)) return;
  throw Error(fmt::format("Copy: the source is {} but the target is {}", ShapeText(from_rows, from_cols),
                          ShapeText(to_rows, to_cols)));
}

void CopyBytes(MatrixView<const char> from, MatrixView<char> to, CopyMode mode) {
  if (from.rows() < to.rows()) from = ShapedLike(to, from);
  if (to.rows() < from.rows()) to = ShapedLike(from, to);
  if (Coincide(from, to)) return;
  if (Overlap(from, to)) throw Error("Copy: the source and the target overlap in memory");
  Device& device = from.device()->properties().is_gpu ? *from.device() : *to.device();
  const bool crosses = from.device() != to.device();
  const char* crossing = &device == to.device() ? "CopyToDevice" : "CopyToHost";
  const int64_t bytes = to.rows() * to.cols();
  const int64_t rows = IsContiguous(from) && IsContiguous(to) ? 1 : to.rows();
  if (rows > 1 && !crosses && device.properties().is_gpu && IsWords(from) && IsWords(to))
    return CopyWords(AsWords<const float>(from), AsWords<float>(to));
  device.Launch({crosses ? crossing : "Copy", static_cast<double>(crosses ? bytes : 2 * bytes)},
                [&] { device.CopyRows(to.data(), to.stride(), from.data(), from.stride(), bytes / rows, rows); });
  if (crosses && mode == CopyMode::kWait) device.Synchronize();
}

void ZeroBytes(MatrixView<char> bytes) {
  const int64_t total = bytes.rows() * bytes.cols();
  const int64_t rows = IsContiguous(bytes) ? 1 : bytes.rows();
  Device& device = *bytes.device();
  device.Launch({"SetZero", static_cast<double>(total)},
                [&] { device.ZeroRows(bytes.data(), bytes.stride(), total / rows, rows); });
}

}  // namespace detail

void SetZero(TensorView x) {
  if (x.Bytes() == 0) return;
  const int64_t size = SizeOf(x.type());
  SetZero(MatrixView(*x.device(), static_cast<char*>(x.data()), x.rows(), x.cols() * size, x.stride() * size));
}

}  // namespace senone
