// A matrix of more than 65,535 rows and 2^31 values. Its cells are small whole numbers, so every sum is exact.

#include "cudamatrix/packed/packed-copy.h"
#include "cudamatrix/packed/packed-ops.h"
#include "cudamatrix/packed/packed-products.h"
#include "tests/cudamatrix/packed/reference.h"

namespace senone {
namespace {

class HugePackedTest : public DeviceTest {};
INSTANTIATE_TEST_SUITE_P(, HugePackedTest, testing::Values(TestTarget{"cuda", ElementType::kFloat}),
                         testing::PrintToStringParamName());

constexpr int64_t kRows = 66001;

TEST_P(HugePackedTest, OffsetsHave64Bits) {
  CuSpMatrix<float> s(device());
  CuMatrix<float> full;
  try {
    s.Resize(kRows, Contents::kUndefined);
    full = CuMatrix<float>(device(), kRows, kRows, Contents::kUndefined);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  std::vector<float> values(kRows);
  float norm = 0;
  for (int64_t i = 0; i < kRows; ++i) {
    values[i] = static_cast<float>(i % 5 - 2);
    norm += values[i] * values[i];
  }
  const CuVector<float> x(device(), values);
  const CuVector<float> y(device(), kRows);
  // Whether s = scale (x x' + I), for which s x = scale (x'x + 1) x.
  const auto has_scale = [&](float scale) {
    AddSpVec(1, s, x, 0, y);
    std::vector<float> expected = values;
    for (float& value : expected) value *= scale * (norm + 1);
    return CopyToHost(y) == expected;
  };

  SetUnit(s);
  AddVec2(1, x, 1, s);
  EXPECT_TRUE(has_scale(1));
  EXPECT_EQ(Trace(s), norm + kRows);
  EXPECT_EQ(TraceSpSp(s, s), double{norm} * norm + 2 * norm + kRows);

  Scale(2, s);
  CopyToMat(s, full);
  for (const SpCopyType side : {kTakeLower, kTakeUpper, kTakeMean}) {
    SetZero(s);
    CopyFromMat(full, side, s);
    EXPECT_TRUE(has_scale(2)) << int{side};
  }

  full = {};
  AddMat2(3, x, kTrans, 0, s);
  AddToDiag(3, s);
  EXPECT_TRUE(has_scale(3));
}

}  // namespace
}  // namespace senone
