#include "cudamatrix/packed/covariance.h"

#include "tests/cudamatrix/packed/reference.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

SENONE_DEVICE_SUITE(CovarianceTest, ElementType::kFloat, ElementType::kDouble);

/// Correlated columns that drift, with a spread near 1 and means from 10^4 up.
GuardedMatrix FarFromZero(Device& device, ElementType type, int64_t rows, int64_t dim) {
  GuardedMatrix x(device, type, {rows, dim, dim % 2 == 0}, 1);
  x.Fill([&, noise = Noise(2)](int64_t row, int64_t col) {
    return 1e4 * static_cast<double>(col + 1) + x(row, col) + noise(row, 0) + static_cast<double>(row) / rows;
  });
  return x;
}

/// Against two passes in long double.
template <class T>
void ExpectStatistics(const CovarianceAccumulator& accumulator, const GuardedMatrix& x) {
  const int64_t rows = x.view().rows();
  ASSERT_EQ(accumulator.count(), rows);
  const std::vector<double> actual_mean = CopyToHost(accumulator.mean());
  std::vector<long double> mean(accumulator.dim());
  for (int64_t col = 0; col < accumulator.dim(); ++col) {
    for (int64_t row = 0; row < rows; ++row) mean[col] += x(row, col);
    mean[col] /= rows;
    EXPECT_NEAR(actual_mean[col], static_cast<double>(mean[col]), 1e-8);
  }
  const auto expected = [&](int64_t a, int64_t b) {
    long double sum = 0;
    for (int64_t row = 0; row < rows; ++row) sum += (x(row, a) - mean[a]) * (x(row, b) - mean[b]);
    return static_cast<double>(sum / rows);
  };
  CuSpMatrix<T> covariance(Device::Cpu(), accumulator.dim());
  accumulator.GetCovariance(covariance);
  EXPECT_TRUE(Holds(covariance, expected, sizeof(T) == sizeof(float) ? 3e-5 : 1e-9));
}

SENONE_REAL_TEST(CovarianceTest, IsAccurateFarFromZeroWhateverTheBatches) {
  constexpr int64_t kRows = 600;
  for (const int64_t dim : {1, 5, 8}) {
    const GuardedMatrix x = FarFromZero(device, type, kRows, dim);
    for (const int64_t batch : {1, 77, 600}) {
      CovarianceAccumulator accumulator(device, dim);
      accumulator.Add(x.view().RowRange(0, 0));
      for (int64_t row = 0; row < kRows; row += batch) {
        accumulator.Add(x.view().RowRange(row, std::min(batch, kRows - row)));
      }
      ExpectStatistics<T>(accumulator, x);
    }
  }
}

SENONE_REAL_TEST(CovarianceTest, TakesATallBatch) {
  const GuardedMatrix x = FarFromZero(device, type, 66001, 3);
  CovarianceAccumulator accumulator(device, 3);
  accumulator.Add(x.view());
  ExpectStatistics<T>(accumulator, x);
}

SENONE_REAL_TEST(CovarianceTest, MergesUnequalAndEmptyParts) {
  const GuardedMatrix x = FarFromZero(device, type, 500, 5);
  CovarianceAccumulator total(device, 5);
  for (const auto& [first, count] : {std::pair{0, 0}, {0, 1}, {1, 420}, {421, 0}, {421, 79}}) {
    CovarianceAccumulator part(device, 5);
    part.Add(x.view().RowRange(first, count));
    total.Merge(part);
  }
  ExpectStatistics<T>(total, x);
}

SENONE_REAL_TEST(CovarianceTest, ErrorsNameTheOperationAndTheValues) {
  CovarianceAccumulator accumulator(device, 3);
  CuSpMatrix<T> covariance(device, 3);
  EXPECT_THAT([&] { accumulator.Add(CuMatrix<T>(device, 9, 4)); }, ThrowsError("Add", "9x4", "3x3"));
  EXPECT_THAT([&] { accumulator.Merge(CovarianceAccumulator(device, 2)); }, ThrowsError("Merge", "2x2", "3x3"));
  EXPECT_THAT([&] { accumulator.GetCovariance(covariance); }, ThrowsError("GetCovariance: 0 rows"));
}

}  // namespace
}  // namespace senone
