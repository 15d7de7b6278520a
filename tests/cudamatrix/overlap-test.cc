// Operands that share memory.

#include "cudamatrix/ops/overlap.h"

#include <bitset>
#include <random>

#include "cudamatrix/cudamatrix.h"
#include "tests/cudamatrix/support/guarded-matrix.h"
#include "tests/support/device-test.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

SENONE_DEVICE_SUITE(OverlapOpTest, ElementType::kFloat, ElementType::kDouble);

TEST(OverlapTest, AgreesWithMarkingEveryByte) {
  constexpr int kBytes = 256;
  const std::vector<char> memory(kBytes);
  std::mt19937 random(1);
  const auto draw = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
  const auto view = [&](int stride) {
    return MatrixView(Device::Cpu(), memory.data() + draw(100, 130), draw(0, 9), draw(0, 4), stride);
  };
  const auto marks = [&](MatrixView<const char> x) {
    std::bitset<kBytes> marked;
    for (int64_t i = 0; i < x.rows() * x.cols(); ++i)
      marked.set(x.data() - memory.data() + i / x.cols() * x.stride() + i % x.cols());
    return marked;
  };
  for (int trial = 0; trial < 50000; ++trial) {
    const int stride = draw(-12, 12);
    const MatrixView<const char> a = view(stride);
    const MatrixView<const char> b = view(trial % 2 == 0 ? stride : draw(-12, 12));
    ASSERT_EQ(detail::Overlap(a, b), (marks(a) & marks(b)).any()) << "trial " << trial;
  }
}

TEST_P(OverlapOpTest, RefusesMatricesThatOverlap) {
  const GuardedMatrix m(device(), type(), {4, 4}, 1);
  const GuardedMatrix other(device(), type(), {3, 3}, 2);
  const TensorView x = m.view().RowRange(0, 3).ColRange(1, 3);
  const TensorView y = m.view().RowRange(1, 3).ColRange(0, 3);
  const TensorView apart = other.view();
  const RowIndices rows(device(), std::vector{2, 0, 1});
  const std::vector<std::pair<const char*, std::function<void()>>> calls{
      {"Copy", [&] { WithReal(type(), [&]<class T>() { Copy(x.As<T>(), y.As<T>()); }); }},
      {"AddScaled", [&] { AddScaled(1, x, 1, y); }},
      {"AddScaled", [&] { AddScaled(1, x.RowRange(0, 1), 1, x.ColRange(0, 1)); }},
      {"Convert", [&] { Convert(x, y); }},
      {"SwapContents", [&] { SwapContents(x, y); }},
      {"Exp", [&] { Exp(x, y); }},
      {"Log", [&] { Log(x, y); }},
      {"LogOneMinus", [&] { LogOneMinus(x, y); }},
      {"Transpose", [&] { Transpose(x, y); }},
      {"Transpose", [&] { Transpose(x, x); }},
      {"GatherRows", [&] { GatherRows(x, rows, y); }},
      {"ScatterRows", [&] { ScatterRows(x, rows, y); }},
      {"AddMatMat", [&] { AddMatMat(1, x, kNoTrans, apart, kNoTrans, 0, y); }},
      {"AddMatMat", [&] { AddMatMat(1, apart, kNoTrans, x, kNoTrans, 0, y); }},
      {"RowOuterProduct", [&] { RowOuterProduct(x, apart.ColRange(0, 1), y); }},
      {"RowOuterProduct", [&] { RowOuterProduct(apart.ColRange(0, 1), x, y); }},
      {"AddColSum", [&] { AddColSum(1, x, 0, y.RowRange(0, 1)); }},
      {"AddRowSum", [&] { AddRowSum(1, x, 0, y.ColRange(1, 1)); }},
      {"SumMiddleAxis", [&] { SumMiddleAxis(x, 3, y.ColRange(1, 1)); }}};
  for (const auto& [name, call] : calls) EXPECT_THAT(call, ThrowsError(name + std::string(":"), "overlap in memory"));
  EXPECT_TRUE(m.Holds(std::cref(m)));
}

TEST_P(OverlapOpTest, AllowsTheSameViewAndSeparateColumns) {
  const GuardedMatrix m(device(), type(), {5, 6}, 1);
  const TensorView left = m.view().ColRange(0, 3);
  const TensorView right = m.view().ColRange(3, 3);
  WithReal(type(), [&]<class T>() {
    Copy(left.As<T>(), left.As<T>());
    Copy(left.As<T>(), right.As<T>());
  });
  SwapContents(left, left);
  AddScaled(1, right, 1, right);
  EXPECT_TRUE(m.Holds([&](int64_t r, int64_t c) { return c < 3 ? m(r, c) : 2 * m(r, c - 3); }));
}

TEST_P(OverlapOpTest, TakesVectorsFromInsideTheResult) {
  constexpr int64_t kSide = 37;
  const double tolerance = 4 * kSide * ArithmeticError(type());
  GuardedMatrix m(device(), type(), {kSide, kSide}, 1);
  const TensorView first = m.view().RowRange(0, 1);
  const auto holds_then_reset = [&](const CellFunction& expected) {
    const testing::AssertionResult result = m.Holds(expected, tolerance);
    m.Fill(std::cref(m));
    return result;
  };
  MulColsVec(first, m.view());
  EXPECT_TRUE(holds_then_reset([&](int64_t r, int64_t c) { return m(r, c) * m(0, c); }));
  MulRowsVec(first, m.view());
  EXPECT_TRUE(holds_then_reset([&](int64_t r, int64_t c) { return m(r, c) * m(0, r); }));
  AddVecVec(1, first, first, 1, m.view());
  EXPECT_TRUE(holds_then_reset([&](int64_t r, int64_t c) { return m(r, c) + m(0, r) * m(0, c); }));
  AddMatVec(1, m.view(), kNoTrans, first, 1, first);
  EXPECT_TRUE(holds_then_reset([&](int64_t r, int64_t c) {
    double sum = m(r, c);
    for (int64_t i = 0; i < kSide && r == 0; ++i) sum += m(c, i) * m(0, i);
    return sum;
  }));
}

}  // namespace
}  // namespace senone
