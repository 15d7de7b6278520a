// Storage, copies and products against plain loops in double.

#include "cudamatrix/packed/packed-ops.h"
#include "cudamatrix/ops/reductions.h"

#include <array>

#include "cudamatrix/packed/packed-copy.h"
#include "cudamatrix/packed/packed-products.h"
#include "tests/cudamatrix/packed/reference.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

SENONE_DEVICE_SUITE(PackedOpTest, ElementType::kFloat, ElementType::kDouble);

// On both sides of the sizes of packs, tiles and a thread's share.
constexpr std::array<int64_t, 10> kSizes{0, 1, 2, 3, 7, 64, 65, 128, 129, 391};

TEST(TriangleLayout, FindsTheCellAtBothEndsOfEveryRow) {
  for (int32_t row = 0; row < (1 << 28); row += 1 + row / 1000) {
    for (const int32_t col : {0, row}) {
      const TriangleCell cell = TriangleCellAt(PackedSize(row) + col);
      ASSERT_TRUE(cell.row == row && cell.col == col) << row << "," << col;
    }
  }
}

SENONE_REAL_TEST(PackedOpTest, ResizeZeroesAndKeepsTheDevice) {
  auto a = Make<CuSpMatrix, T>(device, 5, Noise(1));
  for (const int64_t rows : {5, 9, 0, 2}) {
    a.Resize(rows);
    EXPECT_EQ(a.device(), &device);
    EXPECT_EQ(Doubles(a.values()), std::vector<double>(rows * (rows + 1) / 2));
    SetUnit(a);
  }
  EXPECT_THAT([&] { a.Resize(-1); }, ThrowsError("Resize", "-1x-1"));
  EXPECT_THAT([&] { a.Resize(int64_t{1} << 40U); }, ThrowsError("Resize", "1099511627776"));
  EXPECT_THAT([&] { a.Resize(100'000'000); }, ThrowsError("Resize of 100000000x100000000", "out of memory"));
  EXPECT_EQ(Doubles(a.values()), (std::vector<double>{1, 0, 1}));
}

SENONE_REAL_TEST(PackedOpTest, SwapWithAHostMatrix) {
  for (const int64_t host_rows : {0, 3, 8}) {
    auto a = Make<CuTpMatrix, T>(device, 8, Noise(1));
    auto host = Make<CuTpMatrix, T>(Device::Cpu(), host_rows, Noise(2));
    a.Swap(host);
    a.Swap(a);
    EXPECT_TRUE(a.device() == &device && host.device() == &Device::Cpu());
    EXPECT_EQ(Doubles(a.values()), TriangleOf(host_rows, Noise(2)));
    EXPECT_EQ(Doubles(host.values()), TriangleOf(8, Noise(1)));
  }
}

SENONE_REAL_TEST(PackedOpTest, CopiesCrossDevicesAndPrecisions) {
  for (const int64_t n : kSizes) {
    CuSpMatrix<T> a(device, n);
    CopyFromPacked(Make<CuSpMatrix, float>(Device::Cpu(), n, Noise(1)), a);
    EXPECT_TRUE(Holds(a, Noise(1)));
    CopyFromPacked(Make<CuSpMatrix, double>(device, n, Noise(2)), a);
    CuSpMatrix<double> host(Device::Cpu(), n);
    CopyToPacked(a, host);
    EXPECT_TRUE(Holds(host, Noise(2)));
  }
}

SENONE_REAL_TEST(PackedOpTest, CopyFromMat) {
  for (const int64_t n : kSizes) {
    const GuardedMatrix full(device, type, {n, n, n % 2 == 0}, 1);
    auto a = Make<CuSpMatrix, T>(device, n, NotANumber);
    CopyFromMat(full.view(), kTakeLower, a);
    EXPECT_TRUE(Holds(a, std::cref(full)));
    CopyFromMat(full.view(), kTakeUpper, a);
    EXPECT_TRUE(Holds(a, TransposeOf(std::cref(full))));
    CopyFromMat(full.view(), kTakeMean, a);
    EXPECT_TRUE(Holds(a, [&](int64_t r, int64_t c) { return (full(r, c) + full(c, r)) / 2; }, ArithmeticError(type)));
  }
}

SENONE_REAL_TEST(PackedOpTest, CopyToMat) {
  for (const int64_t n : kSizes) {
    const GuardedMatrix full(device, type, {n, n, n % 2 == 0}, 1);
    CopyToMat(Make<CuSpMatrix, T>(device, n, Noise(1)), full.view());
    EXPECT_TRUE(full.Holds(Noise(1)));
    const auto triangle = Make<CuTpMatrix, T>(device, n, Noise(2));
    CopyToMat(triangle, kNoTrans, full.view());
    EXPECT_TRUE(full.Holds(CellsOf(triangle)));
    CopyToMat(triangle, kTrans, full.view());
    EXPECT_TRUE(full.Holds(TransposeOf(CellsOf(triangle))));
  }
}

SENONE_REAL_TEST(PackedOpTest, SetScaleAndAdd) {
  const CellFunction x = Noise(1);
  for (const int64_t n : kSizes) {
    const auto a = Make<CuSpMatrix, T>(device, n, x);
    auto b = Make<CuSpMatrix, T>(device, n, NotANumber);
    SetUnit(b);
    EXPECT_TRUE(Holds(b, Unit));
    AddPacked(0.5, a, -3, b);
    Scale(2, b);
    EXPECT_TRUE(Holds(b, [&](int64_t r, int64_t c) { return x(r, c) - 6 * Unit(r, c); }));
    SetZero(b);
    EXPECT_EQ(Doubles(b.values()), std::vector<double>(b.size()));
    b = Make<CuSpMatrix, T>(device, n, NotANumber);
    AddPacked(1, a, 0, b);
    EXPECT_TRUE(Holds(b, x));
    AddToDiag(std::nan(""), b);
    Scale(0, b);
    EXPECT_EQ(Doubles(b.values()), std::vector<double>(b.size()));
  }
}

SENONE_REAL_TEST(PackedOpTest, Diagonal) {
  const CellFunction x = Noise(1);
  for (const int64_t n : kSizes) {
    auto a = Make<CuTpMatrix, T>(device, n, x);
    double trace = 0;
    for (int64_t i = 0; i < n; ++i) trace += x(i, i);
    EXPECT_EQ(Trace(a), trace);
    ScaleDiag(-2, a);
    AddToDiag(0.25, a);
    EXPECT_TRUE(Holds(a, [&](int64_t r, int64_t c) { return r == c ? 0.25 - 2 * x(r, c) : x(r, c); }));
    AddToDiag(std::nan(""), a);
    SetDiag(-3, a);
    EXPECT_TRUE(Holds(a, [&](int64_t r, int64_t c) { return r == c ? -3 : x(r, c); }));
    EXPECT_NEAR(LogDet(a), static_cast<double>(n) * std::log(3.0), 1e-10);
  }
}

SENONE_REAL_TEST(PackedOpTest, SetRandnIsGaussianAndSeeded) {
  const auto draw = [&](uint64_t seed) {
    CuRand random(device, seed);
    CuSpMatrix<T> a(device, 201);
    SetRandn(random, a);
    return Doubles(a.values());
  };
  const std::vector<double> values = draw(1);
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / std::ssize(values), 0, 0.03);
  EXPECT_NEAR(squares / std::ssize(values), 1, 0.04);
  EXPECT_EQ(draw(1), values);
  EXPECT_NE(draw(2), values);
}

CellFunction Blend(double alpha, const CellFunction& a, double beta, const CellFunction& b) {
  return [=](int64_t row, int64_t col) { return alpha * a(row, col) + beta * b(row, col); };
}

SENONE_REAL_TEST(PackedOpTest, AddVec2) {
  for (const int64_t n : kSizes) {
    const GuardedMatrix x(device, type, {1, n, false}, 1);
    const CellFunction outer = ProductOf(TransposeOf(std::cref(x)), std::cref(x), 1);
    auto s = Make<CuSpMatrix, T>(device, n, Noise(2));
    AddVec2(0.3, x.view(), -2, s);
    EXPECT_TRUE(Holds(s, Blend(0.3, outer, -2, Noise(2)), 4 * ArithmeticError(type)));
    s = Make<CuSpMatrix, T>(device, n, NotANumber);
    AddVec2(1, x.view(), 0, s);
    EXPECT_TRUE(Holds(s, outer, ArithmeticError(type)));
  }
}

SENONE_REAL_TEST(PackedOpTest, AddMat2) {
  std::vector<std::pair<int64_t, int64_t>> shapes{{0, 3}, {3, 0}, {1, 1}, {7, 13}, {65, 40}, {200, 3}, {3, 66001}};
  shapes.insert(shapes.end(), {{130, 128}, {70, 129}});
  for (const auto& [n, k] : shapes) {
    for (const MatrixTransposeType op : {kNoTrans, kTrans}) {
      const GuardedMatrix x(device, type, {op == kTrans ? k : n, op == kTrans ? n : k, k % 2 == 0}, 1);
      const CellFunction op_x = op == kTrans ? TransposeOf(std::cref(x)) : std::cref(x);
      const CellFunction product = ProductOf(op_x, TransposeOf(op_x), k);
      const double tolerance = (8 + std::sqrt(k)) * static_cast<double>(k + 1) * ArithmeticError(type);
      auto s = Make<CuSpMatrix, T>(device, n, Noise(2));
      AddMat2(0.3, x.view(), op, -2, s);
      EXPECT_TRUE(Holds(s, Blend(0.3, product, -2, Noise(2)), tolerance)) << k;
      s = Make<CuSpMatrix, T>(device, n, NotANumber);
      AddMat2(1, x.view(), op, 0, s);
      EXPECT_TRUE(Holds(s, product, tolerance)) << k;
    }
  }
}

SENONE_REAL_TEST(PackedOpTest, AddMat2OfALargeMatrixAgreesWithAddMatMat) {
  if (!device.properties().is_gpu) GTEST_SKIP() << "only a GPU hands large ones to another library";
  constexpr int64_t kSide = 2051;
  for (const MatrixTransposeType op : {kNoTrans, kTrans}) {
    const CuMatrix<T> x(device, op == kTrans ? 513 : kSide, op == kTrans ? kSide : 513);
    CuRand(device, 1).RandGaussian(x);
    CuSpMatrix<T> s(device, kSide);
    AddMat2(1, x, op, 0, s);
    const CuMatrix<T> difference(device, kSide, kSide);
    CopyToMat(s, difference);
    AddMatMat(-1, x, op, x, op == kTrans ? kNoTrans : kTrans, 1, difference);
    EXPECT_LT(Norm(difference), 50 * ArithmeticError(type) * Norm(s.values()));
  }
}

SENONE_REAL_TEST(PackedOpTest, AddSpVec) {
  for (const int64_t n : kSizes) {
    const auto s = Make<CuSpMatrix, T>(device, n, Noise(1));
    const GuardedMatrix x(device, type, {1, n, false}, 2);
    GuardedMatrix y(device, type, {1, n, false}, 3);
    const CellFunction product = ProductOf(std::cref(x), Noise(1), n);
    const double tolerance = static_cast<double>(n + 4) * ArithmeticError(type);
    AddSpVec(0.3, s, x.view(), -2, y.view());
    EXPECT_TRUE(y.Holds(Blend(0.3, product, -2, std::cref(y)), tolerance));
    y.Fill(NotANumber);
    AddSpVec(1, s, x.view(), 0, y.view());
    EXPECT_TRUE(y.Holds(product, tolerance));
    AddSpVec(1, s, x.view(), 0, x.view());
    EXPECT_TRUE(x.Holds(product, tolerance));
  }
}

SENONE_REAL_TEST(PackedOpTest, AColumnOfATableIsAVector) {
  const CuMatrix<T> table(device, 2, 2, std::vector<T>{1, 10, 2, 20});
  CuSpMatrix<T> s(device, 2);
  AddVec2(1, table.Col(0), 0, s);
  EXPECT_THAT(Doubles(s.values()), testing::ElementsAre(1, 2, 4));
  AddSpVec(1, s, table.Col(0), 1, table.Col(1));
  EXPECT_THAT(Doubles(table), testing::ElementsAre(1, 15, 2, 30));
}

SENONE_REAL_TEST(PackedOpTest, TraceSpSp) {
  for (const int64_t n : kSizes) {
    const CellFunction product = ProductOf(Noise(1), Noise(2), n);
    double trace = 0;
    for (int64_t i = 0; i < n; ++i) trace += product(i, i);
    EXPECT_NEAR(TraceSpSp(Make<CuSpMatrix, T>(device, n, Noise(1)), Make<CuSpMatrix, T>(device, n, Noise(2))), trace,
                4 * static_cast<double>(n) * ArithmeticError(type));
  }
}

SENONE_REAL_TEST(PackedOpTest, ErrorsNameTheOperationAndTheValues) {
  auto s = Make<CuSpMatrix, T>(device, 4, Noise(1));
  const CuSpMatrix<T> other(device, 5);
  const CuMatrix<T> wide(device, 4, 6);
  const CuVector<T> fitting(device, 4);
  const CuVector<T> longer(device, 5);
  const CuVector<Bf16> narrow(device, 4);
  EXPECT_THAT([&] { AddPacked(1, other, 1, s); }, ThrowsError("AddPacked: a is 5x5 but b is 4x4"));
  EXPECT_THAT([&] { CopyFromPacked(other, s); }, ThrowsError("CopyFromPacked", "5x5", "4x4"));
  EXPECT_THAT([&] { CopyFromMat(wide, kTakeLower, s); }, ThrowsError("CopyFromMat", "4x6", "4x4"));
  EXPECT_THAT([&] { CopyToMat(s, wide); }, ThrowsError("CopyToMat", "4x6", "4x4"));
  EXPECT_THAT([&] { AddVec2(1, longer, 0, s); }, ThrowsError("AddVec2: x is 1x5 but s is 4x4"));
  EXPECT_THAT([&] { AddVec2(1, narrow, 0, s); }, ThrowsError("AddVec2", "bf16", NameOf(type)));
  EXPECT_THAT([&] { AddMat2(1, wide, kTrans, 0, s); }, ThrowsError("AddMat2", "4x6", "4x4"));
  EXPECT_THAT([&] { AddSpVec(1, s, fitting, 0, longer); }, ThrowsError("AddSpVec: y is 1x5 but s is 4x4"));
  EXPECT_THAT([&] { TraceSpSp(s, other); }, ThrowsError("TraceSpSp: a is 4x4 but b is 5x5"));
  EXPECT_THAT([&] { CuSpMatrix<T>(device, 2, std::vector<T>(4)); }, ThrowsError("2 rows hold 3 values, not 4"));
  if (device.properties().is_gpu) {
    EXPECT_THAT([&] { AddPacked(1, CuSpMatrix<T>(Device::Cpu(), 4), 0, s); }, ThrowsError("AddPacked", "CPU"));
    EXPECT_THAT([&] { AddVec2(1, CuVector<T>(Device::Cpu(), 4), 0, s); }, ThrowsError("AddVec2", "CPU"));
  }
  EXPECT_TRUE(Holds(s, Noise(1)));
}

}  // namespace
}  // namespace senone
