#include "cudamatrix/ops/overlap.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "cudamatrix/error.h"

namespace senone::detail {
namespace {

/// The addresses of a view that is not empty: `count` runs of `width` bytes, at rising addresses `pitch` apart.
struct Runs {
  explicit Runs(MatrixView<const char> x)
      : first(reinterpret_cast<intptr_t>(x.data()) + std::min<int64_t>(x.stride(), 0) * (x.rows() - 1)),
        count(x.rows()),
        width(x.cols()),
        pitch(std::abs(x.stride())) {
    if (count > 1 && pitch > width) return;
    pitch = width = End() - first;
    count = 1;
  }

  int64_t End() const { return first + (count - 1) * pitch + width; }

  bool Touches(int64_t begin, int64_t end) const {
    const int64_t runs_before = begin < first + width ? 0 : (begin - first - width) / pitch + 1;
    return runs_before < count && first + runs_before * pitch < end;
  }

  /// Whether any of the first `most` runs touches `other`.
  bool LeadingRunsTouch(int64_t most, const Runs& other) const {
    for (int64_t run = 0; run < std::min(most, count); ++run) {
      if (other.Touches(first + run * pitch, first + run * pitch + width)) return true;
    }
    return false;
  }

  int64_t first;
  int64_t count;
  int64_t width;
  int64_t pitch;
};

MatrixView<const char> BytesOf(ConstTensorView x) {
  if (x.device() == nullptr) return {};
  const int64_t size = SizeOf(x.type());
  return {*x.device(), static_cast<const char*>(x.data()), x.rows(), x.cols() * size, x.stride() * size};
}

}  // namespace

bool Overlap(MatrixView<const char> a, MatrixView<const char> b) {
  if (a.rows() == 0 || a.cols() == 0 || b.rows() == 0 || b.cols() == 0) return false;
  const Runs x(a);
  const Runs y(b);
  if (x.End() <= y.first || y.End() <= x.first) return false;
  if (x.count == 1) return x.LeadingRunsTouch(1, y);
  if (y.count == 1) return y.LeadingRunsTouch(1, x);
  // The pattern repeats at the least common multiple of the pitches, so any two runs that meet have a like pair with
  // one run in its view's first period. With equal pitches that is row 0.
  const int64_t divisor = std::gcd(x.pitch, y.pitch);
  return x.LeadingRunsTouch(y.pitch / divisor, y) || y.LeadingRunsTouch(x.pitch / divisor, x);
}

bool Overlap(ConstTensorView a, ConstTensorView b) { return Overlap(BytesOf(a), BytesOf(b)); }

bool Coincide(MatrixView<const char> a, MatrixView<const char> b) {
  return a.data() == b.data() && a.rows() == b.rows() && a.cols() == b.cols() &&
         (a.rows() == 1 || a.stride() == b.stride());
}

void CheckApart(const char* operation, ConstTensorView a, ConstTensorView b) {
  if (!Overlap(a, b)) return;
  throw Error(fmt::format("{}: its {} and {} operands overlap in memory", operation, ShapeText(a.rows(), a.cols()),
                          ShapeText(b.rows(), b.cols())));
}

void CheckSameOrApart(const char* operation, ConstTensorView a, ConstTensorView b) {
  if (!Coincide(BytesOf(a), BytesOf(b))) CheckApart(operation, a, b);
}

}  // namespace senone::detail
