// Matrices of more than 2^31 values, which take 8.6 GB each. On the CPU, only with SENONE_TEST_HUGE=1.

#include <optional>

#include "cudamatrix/cudamatrix.h"
#include "tests/support/device-test.h"

namespace senone {
namespace {

SENONE_DEVICE_SUITE(HugeTest);

TEST_P(HugeTest, ReachesTheLastCell) {
  constexpr int64_t kRows = 66000;
  constexpr int64_t kCols = 32768;
  constexpr int64_t kCells = kRows * kCols;
  if (!device().properties().is_gpu && std::getenv("SENONE_TEST_HUGE") == nullptr) GTEST_SKIP() << "needs 18 GB";
  CuMatrix<float> x;
  CuMatrix<float> turned;
  try {
    x = CuMatrix<float>(device(), kRows, kCols);
    turned = CuMatrix<float>(device(), kCols, kRows, Contents::kUndefined);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  const VectorView<float> flat(device(), x.data(), kCells);
  const auto last = [](const MatrixView<float>& m) {
    return CopyToHost(m.Row(m.rows() - 1).Range(m.cols() - 1, 1))[0];
  };
  SetConst(-1, flat.Range(kCells - 1, 1));
  AddScaled(1, x, 2, x);
  EXPECT_EQ(Sum(x), -3);
  EXPECT_EQ(Norm(x.ColRange(1, kCols - 1)), 3);
  EXPECT_EQ(StridedSum(flat, 1, 2), -3);
  EXPECT_EQ(IndexOfLargestMagnitude(flat), kCells - 1);

  const CuVector<float> across(device(), kCols);
  const CuVector<float> down(device(), kRows);
  AddColSum(1, x, 0, across);
  AddMatVec(1, x, kNoTrans, across, 0, down);
  EXPECT_EQ(last(down), 9);
  Transpose(x, turned);
  EXPECT_EQ(TraceMatMat(x, turned), 9);
  AddVecVec(1, down, across, 1, x);
  GatherRows(x, RowIndices(device(), std::vector<int32_t>{kRows - 1}), across);
  EXPECT_EQ(last(across), -30);
  AddMatMat(1, across, kNoTrans, x, kTrans, 0, down);
  EXPECT_EQ(last(down), 900);

  CuRand(device(), 1).RandBernoulli(1, turned);
  Copy(VectorView(device(), turned.data(), kCells), flat);
  EXPECT_NEAR(Sum(x), kCells, 1e-5 * kCells);
}

}  // namespace
}  // namespace senone
