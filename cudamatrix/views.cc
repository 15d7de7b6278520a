#include "cudamatrix/views.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {

std::string ShapeText(int64_t rows, int64_t cols) { return fmt::format("{}x{}", rows, cols); }

void CheckRange(std::string_view operation, int64_t first, int64_t count, int64_t size) {
  if (first < 0 || count < 0 || count > size - first) {
    throw Error(fmt::format("{}: {} from {} on do not fit in {}", operation, count, first, size));
  }
}

void ThrowMisfit(std::string_view operation, std::string_view a, int64_t a_rows, int64_t a_cols, std::string_view b,
                 int64_t b_rows, int64_t b_cols) {
  throw Error(
      fmt::format("{}: {} is {} but {} is {}", operation, a, ShapeText(a_rows, a_cols), b, ShapeText(b_rows, b_cols)));
}

void CheckElementType(ElementType actual, ElementType expected) {
  if (actual != expected) throw Error(fmt::format("a {} matrix was used as {}", NameOf(actual), NameOf(expected)));
}

}  // namespace senone
