#include "src/speakers/backend/diagonalize.h"

#include <algorithm>
#include <cmath>

#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/packed/factorizations.h"
#include "cudamatrix/packed/packed-copy.h"
#include "cudamatrix/packed/packed-products.h"

namespace senone {
namespace {

constexpr double kEigenvalueFloor = 1e-6;

CuMatrix<double> SquareLike(const CuPackedMatrix<double>& s) {
  return {*s.device(), s.rows(), s.rows(), Contents::kUndefined};
}

}  // namespace

Covariance Transformed(ConstRows t, const Covariance& s) {
  const CuMatrix<double> full = SquareLike(s);
  const CuMatrix<double> half = SquareLike(s);
  Covariance result(*s.device(), s.rows(), Contents::kUndefined);
  CopyToMat(s, full);
  AddMatMat(1, t, kNoTrans, full, kNoTrans, 0, half);
  AddMatMat(1, half, kNoTrans, t, kTrans, 0, full);
  CopyFromMat(full, kTakeMean, result);
  return result;
}

int64_t FloorEigenvalues(double least_scale, Covariance& s) {
  const CuVector<double> on_device(*s.device(), s.rows(), Contents::kUndefined);
  Eig(s, on_device);
  std::vector<double> values = CopyToHost(on_device);
  const double floor = kEigenvalueFloor * std::max(values.back(), least_scale);
  const int64_t raised = std::ranges::count_if(values, [floor](double value) { return value < floor; });
  if (raised == 0) return 0;

  const CuMatrix<double> vectors = SquareLike(s);
  Eig(s, on_device, vectors);
  for (double& value : values) value = std::sqrt(std::max(value, floor));
  CopyFromHost(values, on_device);
  MulColsVec(on_device, vectors);
  AddMat2(1, vectors, kNoTrans, 0, s);
  return raised;
}

Diagonalization Diagonalize(const Covariance& between, const Covariance& within) {
  Device& device = *within.device();
  CuTpMatrix<double> factor(device, within.rows(), Contents::kUndefined);
  const CuMatrix<double> whitening = SquareLike(within);
  Cholesky(within, factor);
  Invert(factor);
  CopyToMat(factor, kNoTrans, whitening);

  // The eigenvalues of the negated matrix rise as those wanted fall.
  Covariance negated = Transformed(whitening, between);
  Scale(-1, negated);
  const CuVector<double> values(device, within.rows(), Contents::kUndefined);
  const CuMatrix<double> vectors = SquareLike(within);
  Eig(negated, values, vectors);

  Diagonalization result{SquareLike(within), CopyToHost(values)};
  AddMatMat(1, vectors, kTrans, whitening, kNoTrans, 0, result.transform);
  for (double& variance : result.variances) variance = std::max(0.0, -variance);
  return result;
}

}  // namespace senone
