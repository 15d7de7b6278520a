// Sums and searches against plain loops in double.

#include <random>

#include "cudamatrix/cudamatrix.h"
#include "tests/cudamatrix/support/guarded-matrix.h"
#include "tests/support/device-test.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using enum ElementType;

SENONE_DEVICE_SUITE(SumOpTest, kFloat, kDouble);

double SumOver(int64_t rows, int64_t cols, const CellFunction& term) {
  long double sum = 0;
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t c = 0; c < cols; ++c) sum += term(r, c);
  }
  return static_cast<double>(sum);
}

/// For a sum of terms up to 1. It is far below the size of one term, so that none can go missing.
double Tolerance(int64_t terms, ElementType type) {
  return (8 + static_cast<double>(terms) / 2) * ArithmeticError(type);
}

/// The awkward shapes, and random ones.
std::vector<MatrixShape> Shapes() {
  std::vector<MatrixShape> shapes = AwkwardShapes();
  std::mt19937 random(1);
  const auto size = [&](unsigned bits) { return static_cast<int64_t>(1 + random() % (1U << bits)); };
  for (unsigned i = 0; i < 30; ++i)
    shapes.push_back({size(i % 15), size(14 - i % 15) * (i % 4 == 0 ? 4 : 1), i % 3 != 0, i % 5 == 0});
  return shapes;
}

TEST_P(SumOpTest, SumsEverything) {
  for (const MatrixShape& shape : Shapes()) {
    SCOPED_TRACE(shape);
    const GuardedMatrix x(device(), type(), shape, 1);
    const GuardedMatrix y(device(), type(), shape, 2);
    const GuardedMatrix turned(device(), type(), {shape.cols, shape.rows}, 3);
    const double tolerance = Tolerance(shape.rows * shape.cols, type());
    const auto sum = [&](const CellFunction& term) { return SumOver(shape.rows, shape.cols, term); };
    const double dot = sum([&](int64_t r, int64_t c) { return x(r, c) * y(r, c); });
    EXPECT_NEAR(Sum(x.view()), sum(std::cref(x)), tolerance);
    EXPECT_NEAR(Dot(x.view(), y.view()), dot, tolerance);
    EXPECT_NEAR(std::pow(Norm(x.view()), 2), sum([&](int64_t r, int64_t c) { return x(r, c) * x(r, c); }),
                4 * tolerance);
    EXPECT_NEAR(TraceMatMat(x.view(), y.view(), kTrans), dot, tolerance);
    EXPECT_NEAR(TraceMatMat(x.view(), turned.view()), sum([&](int64_t r, int64_t c) { return x(r, c) * turned(c, r); }),
                tolerance);
  }
}

TEST_P(SumOpTest, SumsRowsAndMultipliesByVectors) {
  for (const MatrixShape& shape : Shapes()) {
    SCOPED_TRACE(shape);
    const GuardedMatrix m(device(), type(), shape, 1);
    GuardedMatrix down(device(), type(), {shape.rows, 1, true, shape.contiguous}, 2);
    GuardedMatrix across(device(), type(), {1, shape.cols, shape.aligned}, 3);
    const double tolerance = Tolerance(std::max(shape.rows, shape.cols), type());
    const auto row_sum = [&](int64_t r, bool weighted) {
      return SumOver(1, shape.cols, [&](int64_t, int64_t c) { return m(r, c) * (weighted ? across(0, c) : 1); });
    };
    AddRowSum(0.5, m.view(), -2, down.view());
    EXPECT_TRUE(down.Holds([&](int64_t r, int64_t) { return 0.5 * row_sum(r, false) - 2 * down(r, 0); }, tolerance));
    down.Fill(NotANumber);
    AddMatVec(0.5, m.view(), kNoTrans, across.view(), 0, down.view());
    EXPECT_TRUE(down.Holds([&](int64_t r, int64_t) { return 0.5 * row_sum(r, true); }, tolerance));

    down.Fill([](int64_t r, int64_t) { return std::sin(r); });
    AddMatVec(-1, m.view(), kTrans, down.view(), 2, across.view());
    EXPECT_TRUE(across.Holds(
        [&](int64_t, int64_t c) {
          return 2 * across(0, c) - SumOver(shape.rows, 1, [&](int64_t r, int64_t) { return m(r, c) * down(r, 0); });
        },
        tolerance));
  }
}

TEST(TallSumTest, DoesNotDriftOnTheCpu) {
  constexpr int64_t kRows = 1 << 24;
  const float tenth = 0.1F;
  const CuVector<float> sum(Device::Cpu(), 1);
  AddColSum(1, MatrixView(Device::Cpu(), &tenth, kRows, 1, /*stride=*/0), 0, sum);
  EXPECT_NEAR(CopyToHost(sum)[0] / kRows, 0.1, 1e-5);
}

TEST_P(SumOpTest, SumsTheMiddleAxis) {
  for (const auto& [outer, middle, inner] : {std::array<int64_t, 3>{0, 3, 4},
                                             {3, 0, 4},
                                             {3, 4, 0},
                                             {1, 1, 1},
                                             {7, 5, 3},
                                             {66001, 2, 4},
                                             {1030, 3, 5},
                                             {1030, 9, 3},
                                             {3, 9001, 8},
                                             {5, 3, 4100},
                                             {70, 40, 24}}) {
    const GuardedMatrix x(device(), type(), {outer, middle * inner}, 1);
    const GuardedMatrix y(device(), type(), {outer, inner, outer % 2 == 0}, 2);
    SumMiddleAxis(x.view(), middle, y.view());
    const auto expected = [&, count = middle, step = inner](int64_t n, int64_t b) {
      return SumOver(count, 1, [&](int64_t a, int64_t) { return x(n, a * step + b); });
    };
    EXPECT_TRUE(y.Holds(expected, Tolerance(middle, type())));
  }
}

TEST_P(SumOpTest, SumsEveryNthValue) {
  const GuardedMatrix row(device(), type(), {1, 50021}, 1);
  const GuardedMatrix column(device(), type(), {10, 1}, 2);
  for (const int64_t step : {1, 2, 7, 50018, 50019}) {
    const int64_t count = CeilDiv<int64_t>(50021 - 2, step);
    EXPECT_NEAR(StridedSum(row.view(), 2, step),
                SumOver(1, count, [&](int64_t, int64_t i) { return row(0, 2 + i * step); }), Tolerance(count, type()));
  }
  EXPECT_NEAR(StridedSum(column.view(), 1, 4), column(1, 0) + column(5, 0) + column(9, 0), Tolerance(3, type()));
  EXPECT_EQ(StridedSum(column.view(), 10, 1), 0);
  for (const int64_t size : {0, 1, 131}) {
    GuardedMatrix m(device(), type(), {size, size}, 3);
    m.Fill([](int64_t r, int64_t c) { return r == c ? r + 1 : -1; });
    EXPECT_NEAR(SumLogDiag(m.view()), std::lgamma(size + 1), 16 * Tolerance(size, type()));
  }
}

TEST_P(SumOpTest, NormCopesWithSquaresOutOfRange) {
  GuardedMatrix x(device(), type(), {1, 2}, 1);
  for (const double scale : {type() == kFloat ? 1e37 : 1e307, type() == kFloat ? 1e-37 : 1e-307, 1e-11, 0.0}) {
    x.Fill([&](int64_t, int64_t c) { return scale * static_cast<double>(3 + c); });
    EXPECT_NEAR(Norm(x.view()), 5 * scale, 20 * scale * ArithmeticError(type()));
  }
}

TEST_P(SumOpTest, FindsTheFirstLargestMagnitude) {
  std::mt19937 random(1);
  for (const MatrixShape& shape : {MatrixShape{1, 1}, {1, 77, false}, {77, 1}, {1, 16384}, {1, 16385}, {1, 100003}}) {
    GuardedMatrix x(device(), type(), shape, 1);
    const int64_t size = shape.rows * shape.cols;
    for (const int64_t first : {int64_t{0}, static_cast<int64_t>(random() % size), size - 1}) {
      x.Fill(
          [&](int64_t r, int64_t c) { return r + c == first ? -2 : (r + c > first && random() % 9 == 0 ? 2 : 1.5); });
      EXPECT_EQ(IndexOfLargestMagnitude(x.view()), first) << shape;
    }
    x.Fill([&](int64_t r, int64_t c) { return r + c == size / 2 ? NAN : 1; });
    EXPECT_EQ(IndexOfLargestMagnitude(x.view()), size / 2);
  }
  EXPECT_EQ(IndexOfLargestMagnitude(CuVector<float>()), -1);
}

TEST_P(SumOpTest, ErrorsNameTheOperationAndTheValues) {
  const GuardedMatrix x(device(), type(), {3, 4}, 1);
  const GuardedMatrix v(device(), type(), {1, 5}, 2);
  EXPECT_THAT([&] { Dot(x.view(), v.view()); }, ThrowsError("Dot", "3x4", "1x5"));
  EXPECT_THAT([&] { TraceMatMat(x.view(), x.view()); }, ThrowsError("TraceMatMat", "3x4"));
  EXPECT_THAT([&] { AddRowSum(1, x.view(), 0, v.view()); }, ThrowsError("AddRowSum", "5 values", "needs 3"));
  EXPECT_THAT([&] { AddMatVec(1, x.view(), kNoTrans, v.view(), 0, v.view()); },
              ThrowsError("AddMatVec", "5 values", "needs 4"));
  EXPECT_THAT([&] { SumMiddleAxis(x.view(), 2, v.view()); }, ThrowsError("SumMiddleAxis", "of 2", "3x4", "1x5"));
  const GuardedMatrix y(device(), type(), {3, 4}, 3);
  constexpr int64_t kWrapping = (int64_t{1} << 62) + 1;  // Times 4, it overflows to 4.
  EXPECT_THAT([&] { SumMiddleAxis(x.view(), kWrapping, y.view()); }, ThrowsError("SumMiddleAxis", "middle axis of"));
  const TensorView vast = x.view().RowRange(0, 0).Widened(int64_t{1} << 32);
  EXPECT_THAT([&] { RowOuterProduct(vast, vast, vast.ColRange(0, 0)); }, ThrowsError("RowOuterProduct", "0x0"));
  EXPECT_THAT([&] { StridedSum(v.view(), 0, 0); }, ThrowsError("StridedSum", "step by 0"));
  EXPECT_THAT([&] { SumLogDiag(x.view()); }, ThrowsError("SumLogDiag", "3x4"));
  EXPECT_THAT([&] { IndexOfLargestMagnitude(x.view()); }, ThrowsError("IndexOfLargestMagnitude", "3x4"));
  if (!device().properties().is_gpu) return;
  const GuardedMatrix on_cpu(Device::Cpu(), type(), {3, 4}, 1);
  EXPECT_THAT([&] { Dot(on_cpu.view(), x.view()); }, ThrowsError("Dot", "CPU", device().properties().name));
}

}  // namespace
}  // namespace senone
