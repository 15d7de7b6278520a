#include "src/features/feature-matrix.h"

#include <algorithm>

namespace senone {

void SubtractSlidingMean(int64_t window, FeatureMatrix& features) {
  const int64_t cols = features.cols;
  const int64_t size = std::min(window, features.rows);
  const std::vector<float> original = features.values;
  std::vector<double> sums(cols);
  const auto add_row = [&](int64_t row, double sign) {
    for (int64_t col = 0; col < cols; ++col) sums[col] += sign * original[row * cols + col];
  };
  for (int64_t row = 0; row < size; ++row) add_row(row, 1);
  const double share = 1 / static_cast<double>(size);
  for (int64_t row = 0, first = 0; row < features.rows; ++row) {
    if (first < std::min(row - window / 2, features.rows - size)) {
      add_row(first + size, 1);
      add_row(first++, -1);
    }
    for (int64_t col = 0; col < cols; ++col) features.values[row * cols + col] -= static_cast<float>(share * sums[col]);
  }
}

void KeepRows(const std::vector<bool>& kept, FeatureMatrix& features) {
  const auto row_at = [&](int64_t row) { return features.values.begin() + row * features.cols; };
  int64_t count = 0;
  for (int64_t row = 0; row < features.rows; ++row) {
    if (kept[row] && count++ < row) std::copy_n(row_at(row), features.cols, row_at(count - 1));
  }
  features.rows = count;
  features.values.resize(count * features.cols);
}

void RepeatToFill(std::span<float> values, size_t filled) {
  for (size_t i = filled; i < values.size(); ++i) values[i] = values[i - filled];
}

}  // namespace senone
