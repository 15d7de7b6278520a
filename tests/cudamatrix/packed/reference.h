#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "cudamatrix/packed/cu-packed-matrix.h"
#include "tests/cudamatrix/support/guarded-matrix.h"
#include "tests/support/device-test.h"

// Packed matrices made from formulas, and compared with them.

namespace senone {

/// TEST_P for a suite of float and double, with a body in which T is the element type.
#define SENONE_REAL_TEST(Suite, Name)                                       \
  template <class T>                                                        \
  void Suite##Name(Device& device, ElementType type);                       \
  TEST_P(Suite, Name) {                                                     \
    WithReal(type(), [&]<class T>() { Suite##Name<T>(device(), type()); }); \
  }                                                                         \
  template <class T>                                                        \
  void Suite##Name([[maybe_unused]] Device& device, [[maybe_unused]] ElementType type)

inline double Unit(int64_t row, int64_t col) { return row == col ? 1 : 0; }

/// Symmetric values in [-1, 1] that look random and that a float holds exactly.
CellFunction Noise(uint64_t seed);
/// Noise with enough added to the diagonal that all eigenvalues are positive and of one magnitude.
CellFunction PositiveDefinite(int64_t rows, uint64_t seed);
/// The product a b, of which `inner` is the inner dimension.
CellFunction ProductOf(const CellFunction& a, const CellFunction& b, int64_t inner);
CellFunction TransposeOf(const CellFunction& a);

std::vector<double> TriangleOf(int64_t rows, const CellFunction& value);
testing::AssertionResult TriangleHolds(const std::vector<double>& actual, int64_t rows, const CellFunction& expected,
                                       double tolerance);
/// The cells of a triangle, with its mirror image or zeros above it.
CellFunction CellsOfTriangle(std::vector<double> values, bool symmetric);

template <template <class> class Packed, class T>
Packed<T> Make(Device& device, int64_t rows, const CellFunction& value) {
  const std::vector<double> values = TriangleOf(rows, value);
  return {device, rows, std::vector<T>(values.begin(), values.end())};
}

template <class T>
std::vector<double> Doubles(const MatrixView<T>& x) {
  const auto values = CopyToHost(x);
  return {values.begin(), values.end()};
}

template <class T>
testing::AssertionResult Holds(const CuPackedMatrix<T>& a, const CellFunction& expected, double tolerance = 0) {
  return TriangleHolds(Doubles(a.values()), a.rows(), expected, tolerance);
}

template <class T>
CellFunction CellsOf(const CuSpMatrix<T>& a) {
  return CellsOfTriangle(Doubles(a.values()), true);
}

template <class T>
CellFunction CellsOf(const CuTpMatrix<T>& a) {
  return CellsOfTriangle(Doubles(a.values()), false);
}

}  // namespace senone
