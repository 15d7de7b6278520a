#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace senone::detail {

/// What follows the token of each of Kaldi's compressed matrices, and the meaning of the codes after it.
struct CompressedHeader {
  float least;
  float range;
  int32_t rows;
  int32_t cols;

  /// "CM2" and "CM3": the codes, by rows, divide the range evenly.
  template <class T, class Code>
  std::vector<T> ExpandEvenly(const std::vector<Code>& codes) const {
    const float step = range / std::numeric_limits<Code>::max();
    std::vector<T> values(codes.size());
    for (size_t i = 0; i < codes.size(); ++i) values[i] = least + step * codes[i];
    return values;
  }

  /// "CM": the codes go by columns. Codes 0, 64, 192 and 255 stand for a column's least value, its lower and upper
  /// quartiles and its greatest value.
  template <class T>
  std::vector<T> ExpandByQuartiles(const std::vector<uint16_t>& quartiles, const std::vector<uint8_t>& codes) const {
    const std::vector<float> all_knots = ExpandEvenly<float>(quartiles);
    std::vector<T> values(codes.size());
    for (int64_t col = 0; col < cols; ++col) {
      const float* knots = &all_knots[4 * col];
      for (int64_t row = 0; row < rows; ++row) {
        const int code = codes[col * rows + row];
        const int piece = int{code > 64} + int{code > 192};
        const float share = piece == 0 ? code / 64.0F : (piece == 1 ? (code - 64) / 128.0F : (code - 192) / 63.0F);
        values[row * cols + col] = knots[piece] + (knots[piece + 1] - knots[piece]) * share;
      }
    }
    return values;
  }
};

}  // namespace senone::detail
