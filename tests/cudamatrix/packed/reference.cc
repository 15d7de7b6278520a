#include "tests/cudamatrix/packed/reference.h"

namespace senone {

CellFunction Noise(uint64_t seed) {
  return [seed](int64_t row, int64_t col) {
    auto bits = static_cast<uint64_t>(PackedSize(std::max(row, col)) + std::min(row, col)) + (seed << 40U);
    for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 31U)) * 0x9e3779b97f4a7c15U;
    return static_cast<double>(bits >> 52U) / 2048 - 1;
  };
}

CellFunction PositiveDefinite(int64_t rows, uint64_t seed) {
  // The eigenvalues of the noise reach 1.2 times the root of its size.
  const double shift = std::ceil(3 * std::sqrt(static_cast<double>(rows)));
  return [shift, noise = Noise(seed)](int64_t row, int64_t col) { return noise(row, col) + shift * Unit(row, col); };
}

CellFunction ProductOf(const CellFunction& a, const CellFunction& b, int64_t inner) {
  return [=](int64_t row, int64_t col) {
    double sum = 0;
    for (int64_t i = 0; i < inner; ++i) sum += a(row, i) * b(i, col);
    return sum;
  };
}

CellFunction TransposeOf(const CellFunction& a) {
  return [a](int64_t i, int64_t j) { return a(j, i); };
}

std::vector<double> TriangleOf(int64_t rows, const CellFunction& value) {
  std::vector<double> values;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col <= row; ++col) values.push_back(value(row, col));
  }
  return values;
}

testing::AssertionResult TriangleHolds(const std::vector<double>& actual, int64_t rows, const CellFunction& expected,
                                       double tolerance) {
  size_t index = 0;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col <= row; ++col, ++index) {
      if (std::abs(actual.at(index) - expected(row, col)) <= tolerance) continue;
      return testing::AssertionFailure() << "cell " << row << "," << col << " of " << ShapeText(rows, rows) << " is "
                                         << actual[index] << ", not " << expected(row, col);
    }
  }
  return testing::AssertionSuccess();
}

CellFunction CellsOfTriangle(std::vector<double> values, bool symmetric) {
  return [values = std::move(values), symmetric](int64_t row, int64_t col) {
    if (col <= row) return values.at(PackedSize(row) + col);
    return symmetric ? values.at(PackedSize(col) + row) : 0.0;
  };
}

}  // namespace senone
