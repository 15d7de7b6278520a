// Element-wise operations and rearrangements against plain loops in double.

#include <numeric>
#include <random>

#include "cudamatrix/cudamatrix.h"
#include "tests/cudamatrix/support/guarded-matrix.h"
#include "tests/support/device-test.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using enum ElementType;

SENONE_DEVICE_SUITE(CellOpTest, kFloat, kDouble);

TEST_P(CellOpTest, SwapsAndScalesByAVector) {
  for (const MatrixShape& shape : AwkwardShapes()) {
    const GuardedMatrix x(device(), type(), shape, 1);
    const GuardedMatrix y(device(), type(), shape, 2);
    const GuardedMatrix down(device(), type(), {shape.rows, 1}, 3);
    const GuardedMatrix across(device(), type(), {1, shape.cols, shape.aligned}, 4);
    SwapContents(x.view(), y.view());
    MulRowsVec(down.view(), x.view());
    MulColsVec(across.view(), y.view());
    EXPECT_TRUE(x.Holds([&](int64_t r, int64_t c) { return y(r, c) * down(r, 0); }));
    EXPECT_TRUE(y.Holds([&](int64_t r, int64_t c) { return x(r, c) * across(0, c); }));
  }
}

TEST_P(CellOpTest, ReachesTheOddEndOfALongVector) {
  constexpr int64_t kSize = (1 << 22) + 3;
  const GuardedMatrix x(device(), type(), {1, kSize}, 1);
  SetConst(1, x.view());
  AddScaled(1, x.view(), 1, x.view());
  EXPECT_TRUE(x.Holds([](int64_t, int64_t) { return 2; }));
}

TEST_P(CellOpTest, TakesARowAndAColumnForTheSameVector) {
  const GuardedMatrix row(device(), type(), {1, 37}, 1);
  const GuardedMatrix column(device(), type(), {37, 1}, 2);
  SwapContents(row.view(), column.view());
  AddScaled(1, column.view(), 2, row.view());
  EXPECT_TRUE(column.Holds([&](int64_t r, int64_t) { return row(0, r); }));
  EXPECT_TRUE(row.Holds([&](int64_t, int64_t c) { return row(0, c) + 2 * column(c, 0); }));
}

TEST_P(CellOpTest, CopiesBetweenARowAndAColumn) {
  WithReal(type(), [&]<class T>() {
    const GuardedMatrix row(device(), type(), {1, 37}, 1);
    const GuardedMatrix column(device(), type(), {37, 1}, 2);
    Copy(row.view().As<T>(), column.view().As<T>());
    EXPECT_TRUE(column.Holds([&](int64_t r, int64_t) { return row(0, r); }));
    const GuardedMatrix on_host(Device::Cpu(), type(), {1, 37}, 3);
    Copy(column.view().As<T>(), on_host.view().As<T>());
    EXPECT_TRUE(on_host.Holds(std::cref(row)));
    EXPECT_THAT([&] { Copy(CuMatrix<T>(device(), 2, 3), CuMatrix<T>(device(), 3, 2)); }, ThrowsError("2x3", "3x2"));
  });
}

TEST_P(CellOpTest, EmptyVectorsFitEachOther) {
  WithReal(type(), [&]<class T>() {
    const CuVector<T> unmade;
    const CuVector<T> row(device(), 0);
    const CuMatrix<T> column(device(), 0, 1);
    const std::vector<TensorView> empties{unmade, row, column, TensorView()};
    for (const TensorView x : empties) {
      for (const TensorView y : empties) {
        EXPECT_NO_THROW({
          Copy(x.As<T>(), y.As<T>());
          AddScaled(1, x, 1, y);
          Exp(x, y);
          SwapContents(x, y);
          Convert(x, y);
          Transpose(x, y);
          AddMatVec(1, unmade, kNoTrans, x, 0, y);
          AddVecVec(1, x, y, 0, unmade);
          AddColSum(1, TensorView(), 0, y);
        });
        EXPECT_EQ(Dot(x, y), 0);
      }
    }
    EXPECT_THAT([&] { Exp(unmade, CuVector<T>(device(), 1)); }, ThrowsError("Exp: x is 0x0 but y is 1x1"));
  });
}

TEST_P(CellOpTest, ExpAndLogsAreAccurateOverTheirRange) {
  const double reach = type() == kFloat ? 87 : 708;
  const auto check = [&](void (*operation)(ConstTensorView, TensorView), double (*exact)(double),
                         const std::function<double(double)>& spread) {
    GuardedMatrix x(device(), type(), {61, 83, true, true}, 1);
    x.Fill([&](int64_t r, int64_t c) { return spread(x(r, c)); });
    const GuardedMatrix y(device(), type(), {61, 83}, 2);
    operation(x.view(), y.view());
    return y.Holds([&](int64_t r, int64_t c) { return exact(x(r, c)); }, 0, 4);
  };
  const auto log_one_minus = [](double x) { return std::log1p(-x); };
  EXPECT_TRUE(check(Exp, std::exp, [&](double u) { return reach * u; }));
  EXPECT_TRUE(check(Exp, std::exp, [&](double u) { return reach + 1.5 + u / 8; }));
  EXPECT_TRUE(check(Log, std::log, [&](double u) { return std::exp(reach * u); }));
  EXPECT_TRUE(check(Log, std::log, [](double u) { return 1 + u / 1000; }));
  EXPECT_TRUE(check(LogOneMinus, log_one_minus, [](double u) { return u; }));
  EXPECT_TRUE(check(LogOneMinus, log_one_minus, [](double u) { return -std::exp(60 * u); }));
}

TEST_P(CellOpTest, ExpAndLogsHandleSpecialValues) {
  WithReal(type(), [&]<class T>() {
    constexpr T kInf = std::numeric_limits<T>::infinity();
    const auto of = [&](void (*operation)(ConstTensorView, TensorView), const std::vector<T>& values) {
      const CuVector<T> x(device(), values);
      operation(x, x);
      return CopyToHost(x);
    };
    EXPECT_THAT(of(Exp, {0, -kInf, kInf, -1000, 1000, NAN}),
                testing::ElementsAre(1, 0, kInf, 0, kInf, testing::IsNan()));
    EXPECT_THAT(of(Log, {1, 0, kInf, -1, NAN}),
                testing::ElementsAre(0, -kInf, kInf, testing::IsNan(), testing::IsNan()));
    EXPECT_THAT(of(LogOneMinus, {0, 1, -kInf, 2, NAN}),
                testing::ElementsAre(0, -kInf, kInf, testing::IsNan(), testing::IsNan()));
  });
}

TEST_P(CellOpTest, Transposes) {
  for (const MatrixShape& shape : AwkwardShapes()) {
    const GuardedMatrix x(device(), type(), {shape.cols, shape.rows, false, shape.contiguous}, 1);
    const GuardedMatrix y(device(), type(), shape, 2);
    Transpose(x.view(), y.view());
    EXPECT_TRUE(y.Holds([&](int64_t r, int64_t c) { return x(c, r); }));
  }
}

TEST_P(CellOpTest, GathersAndScattersRows) {
  for (const MatrixShape& shape : AwkwardShapes()) {
    const GuardedMatrix x(device(), type(), shape, 1);
    const GuardedMatrix y(device(), type(), {shape.rows + 1, shape.cols, shape.aligned}, 2);
    std::vector<int32_t> order(shape.rows + 1);
    std::iota(order.begin(), order.end(), RowIndices::kNone);
    std::ranges::shuffle(order, std::mt19937(1));
    GatherRows(x.view(), RowIndices(device(), order), y.view());
    EXPECT_TRUE(y.Holds([&](int64_t r, int64_t c) { return order[r] < 0 ? 0 : x(order[r], c); }));

    const GuardedMatrix z(device(), type(), {shape.rows + 1, shape.cols, shape.aligned}, 3);
    std::vector<int32_t> reversed(shape.rows);
    std::iota(reversed.rbegin(), reversed.rend(), 1);
    ScatterRows(x.view(), RowIndices(device(), reversed), z.view());
    EXPECT_TRUE(z.Holds([&](int64_t r, int64_t c) { return r == 0 ? z(0, c) : x(shape.rows - r, c); }));
  }
}

TEST_P(CellOpTest, MakesOuterProducts) {
  for (const MatrixShape& shape : AwkwardShapes()) {
    GuardedMatrix m(device(), type(), shape, 1);
    const GuardedMatrix x(device(), type(), {1, shape.rows}, 2);
    const GuardedMatrix y(device(), type(), {shape.cols, 1}, 3);
    AddVecVec(0.5, x.view(), y.view(), -3, m.view());
    EXPECT_TRUE(m.Holds([&](int64_t r, int64_t c) { return 0.5 * x(0, r) * y(c, 0) - 3 * m(r, c); },
                        4 * ArithmeticError(type())));
    m.Fill(NotANumber);
    AddVecVec(2, x.view(), y.view(), 0, m.view());
    EXPECT_TRUE(m.Holds([&](int64_t r, int64_t c) { return 2 * x(0, r) * y(c, 0); }));

    const int64_t middle = shape.rows % 4;
    const GuardedMatrix left(device(), type(), {shape.rows, middle}, 4);
    const GuardedMatrix right(device(), type(), shape, 5);
    const GuardedMatrix out(device(), type(), {shape.rows, middle * shape.cols, shape.aligned}, 6);
    RowOuterProduct(left.view(), right.view(), out.view());
    EXPECT_TRUE(out.Holds([&](int64_t r, int64_t c) { return left(r, c / shape.cols) * right(r, c % shape.cols); }));
  }
}

TEST_P(CellOpTest, ErrorsNameTheOperationAndTheValues) {
  const GuardedMatrix x(device(), type(), {3, 4}, 1);
  const GuardedMatrix y(device(), type(), {2, 4}, 2);
  const GuardedMatrix v(device(), type(), {1, 5}, 3);
  const CuMatrix<Bf16> narrow(device(), 3, 4);
  const auto rows = [&](const std::vector<int32_t>& numbers) { return RowIndices(device(), numbers); };
  EXPECT_THAT([&] { Log(x.view(), y.view()); }, ThrowsError("Log: x is 3x4 but y is 2x4"));
  EXPECT_THAT([&] { Exp(narrow, narrow); }, ThrowsError("Exp", "bf16"));
  EXPECT_THAT([&] { SwapContents(x.view(), narrow); }, ThrowsError("SwapContents", NameOf(type()), "bf16"));
  EXPECT_THAT([&] { MulRowsVec(v.view(), x.view()); }, ThrowsError("MulRowsVec", "5 values", "3x4", "needs 3"));
  EXPECT_THAT([&] { Transpose(x.view(), y.view()); }, ThrowsError("Transpose", "4x3", "2x4"));
  EXPECT_THAT([&] { GatherRows(x.view(), rows({0, 3}), y.view()); }, ThrowsError("GatherRows", "no row 3", "3x4"));
  EXPECT_THAT([&] { GatherRows(x.view(), rows({0}), y.view()); }, ThrowsError("GatherRows", "1x4", "2x4"));
  EXPECT_THAT([&] { ScatterRows(y.view(), rows({1, 1}), x.view()); }, ThrowsError("ScatterRows", "repeat"));
  EXPECT_THAT([&] { rows({-2}); }, ThrowsError("RowIndices", "-2"));
  EXPECT_THAT([&] { AddVecVec(1, v.view(), v.view(), 0, x.view()); }, ThrowsError("AddVecVec", "5 values", "3x4"));
  EXPECT_THAT([&] { RowOuterProduct(x.view(), x.view(), y.view()); }, ThrowsError("RowOuterProduct", "3x16", "2x4"));
}

}  // namespace
}  // namespace senone
