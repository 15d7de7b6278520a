// Each result is multiplied back in double.

#include "cudamatrix/packed/factorizations.h"

#include <array>

#include "cudamatrix/packed/packed-products.h"
#include "tests/cudamatrix/packed/reference.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

SENONE_DEVICE_SUITE(FactorizationTest, ElementType::kFloat, ElementType::kDouble);

constexpr std::array<int64_t, 6> kFactorSizes{0, 1, 2, 9, 64, 131};

testing::AssertionResult Agree(int64_t rows, const CellFunction& actual, const CellFunction& expected,
                               double tolerance) {
  return TriangleHolds(TriangleOf(rows, actual), rows, expected, tolerance);
}

SENONE_REAL_TEST(FactorizationTest, CholeskyAndLogDet) {
  for (const int64_t n : kFactorSizes) {
    const auto s = Make<CuSpMatrix, T>(device, n, PositiveDefinite(n, 1));
    auto factor = Make<CuTpMatrix, T>(device, n, NotANumber);
    Cholesky(s, factor);
    const CellFunction cells = CellsOf(factor);
    EXPECT_TRUE(Holds(s, ProductOf(cells, TransposeOf(cells), n), 1000 * ArithmeticError(type)));
    double log_det = 0;
    for (int64_t i = 0; i < n; ++i) log_det += 2 * std::log(cells(i, i));
    EXPECT_NEAR(LogDet(s), log_det, 20 * static_cast<double>(n) * ArithmeticError(type));
  }
}

SENONE_REAL_TEST(FactorizationTest, Inverses) {
  const double tolerance = 50 * ArithmeticError(type);
  for (const int64_t n : kFactorSizes) {
    const CellFunction cells = PositiveDefinite(n, 1);
    auto s = Make<CuSpMatrix, T>(device, n, cells);
    CuTpMatrix<T> factor(device, n);
    Cholesky(s, factor);
    Invert(s);
    EXPECT_TRUE(Agree(n, ProductOf(CellsOf(s), cells, n), Unit, tolerance));

    s = Make<CuSpMatrix, T>(device, n, NotANumber);
    InvertFromCholesky(factor, s);
    EXPECT_TRUE(Agree(n, ProductOf(CellsOf(s), cells, n), Unit, tolerance));

    ScaleDiag(-1, factor);
    const CellFunction triangle = CellsOf(factor);
    Invert(factor);
    EXPECT_TRUE(Agree(n, ProductOf(CellsOf(factor), triangle, n), Unit, tolerance));
  }
}

SENONE_REAL_TEST(FactorizationTest, LargeInverse) {
  const int64_t n = device.properties().is_gpu ? 2051 : 300;  // The GPU's large products go to another library.
  const auto s = Make<CuSpMatrix, T>(device, n, PositiveDefinite(n, 1));
  auto inverse = Make<CuSpMatrix, T>(device, n, PositiveDefinite(n, 1));
  Invert(inverse);
  const GuardedMatrix x(device, type, {1, n}, 2);
  AddSpVec(1, s, x.view(), 0, x.view());
  AddSpVec(1, inverse, x.view(), 0, x.view());
  EXPECT_TRUE(x.Holds(std::cref(x), 200 * ArithmeticError(type)));
}

SENONE_REAL_TEST(FactorizationTest, Eig) {
  for (const int64_t n : kFactorSizes) {
    const auto s = Make<CuSpMatrix, T>(device, n, Noise(1));
    const CuVector<T> values(device, n);
    const CuMatrix<T> vectors(device, n, n);
    Eig(s, values, vectors);
    const std::vector<double> lambda = Doubles(values);
    const std::vector<double> columns = Doubles(vectors);
    const CellFunction p = [&](int64_t row, int64_t col) { return columns[row * n + col]; };
    const CellFunction scaled = [&](int64_t row, int64_t col) { return p(row, col) * lambda[col]; };
    const double tolerance = 8 * static_cast<double>(n + 2) * ArithmeticError(type);
    EXPECT_TRUE(std::ranges::is_sorted(lambda));
    EXPECT_TRUE(Agree(n, ProductOf(TransposeOf(p), p, n), Unit, tolerance));
    EXPECT_TRUE(Holds(s, ProductOf(scaled, TransposeOf(p), n), tolerance));

    const GuardedMatrix alone(device, type, {n, 1, false}, 1);
    Eig(s, alone.view());
    EXPECT_TRUE(alone.Holds([&](int64_t row, int64_t) { return lambda[row]; }, tolerance));
  }
}

/// The identity but for one cell.
CellFunction UnitWith(int64_t row, int64_t col, double value) {
  return [=](int64_t r, int64_t c) { return r == row && c == col ? value : Unit(r, c); };
}

SENONE_REAL_TEST(FactorizationTest, RefusesAMatrixThatIsNotPositiveDefinite) {
  for (const CellFunction& cells : {UnitWith(2, 2, 0), UnitWith(2, 2, -1), UnitWith(2, 0, 1.5)}) {
    auto s = Make<CuSpMatrix, T>(device, 5, cells);
    auto factor = Make<CuTpMatrix, T>(device, 5, Noise(1));
    EXPECT_THAT([&] { Cholesky(s, factor); }, ThrowsError("Cholesky", "5x5", "not positive definite", "leading 3x3"));
    EXPECT_THAT([&] { Invert(s); }, ThrowsError("Invert", "not positive definite"));
    EXPECT_THAT([&] { LogDet(s); }, ThrowsError("LogDet", "not positive definite"));
    EXPECT_TRUE(Holds(s, cells));
    EXPECT_TRUE(Holds(factor, Noise(1)));
  }
}

SENONE_REAL_TEST(FactorizationTest, RefusesValuesThatAreNotFinite) {
  CuTpMatrix<T> factor(device, 70);
  const CuVector<T> values(device, 70);
  for (const auto& [cells, message] : {std::pair{UnitWith(69, 1, std::nan("")), "nan at (69, 1)"},
                                       std::pair{UnitWith(3, 3, kInfinity), "inf at (3, 3)"}}) {
    const auto s = Make<CuSpMatrix, T>(device, 70, cells);
    EXPECT_THAT([&] { Cholesky(s, factor); }, ThrowsError("Cholesky", message));
    EXPECT_THAT([&] { Eig(s, values); }, ThrowsError("Eig", message));
  }
}

SENONE_REAL_TEST(FactorizationTest, RefusesASingularTriangleAndWrongShapes) {
  auto a = Make<CuTpMatrix, T>(device, 5, UnitWith(3, 3, 0));
  CuSpMatrix<T> s(device, 4);
  EXPECT_EQ(LogDet(a), -kInfinity);
  EXPECT_THAT([&] { Invert(a); }, ThrowsError("Invert", "singular", "(3, 3)"));
  EXPECT_TRUE(Holds(a, UnitWith(3, 3, 0)));
  EXPECT_THAT([&] { Cholesky(s, a); }, ThrowsError("Cholesky: the factor is 5x5 but s is 4x4"));
  EXPECT_THAT([&] { InvertFromCholesky(a, s); }, ThrowsError("InvertFromCholesky", "4x4", "5x5"));
  EXPECT_THAT([&] { Eig(s, CuVector<T>(device, 4), CuMatrix<T>(device, 4, 3)); }, ThrowsError("Eig: vectors is 4x3"));
}

}  // namespace
}  // namespace senone
