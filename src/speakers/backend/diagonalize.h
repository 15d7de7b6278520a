#pragma once

#include <cstdint>
#include <vector>

#include "cudamatrix/packed/cu-packed-matrix.h"
#include "src/speakers/backend/row-ops.h"

// The algebra of covariances that LDA and PLDA share.

namespace senone {

using Covariance = CuSpMatrix<double>;

/// t s t', the covariance of t x where s is that of x.
Covariance Transformed(ConstRows t, const Covariance& s);

/// Raises the eigenvalues of `s` to a millionth of the greatest, or of `least_scale` if that is more. Returns how many
/// it raised.
int64_t FloorEigenvalues(double least_scale, Covariance& s);

struct Diagonalization {
  /// Turns `within` into the identity and `between` into a diagonal matrix.
  CuMatrix<double> transform;
  /// That diagonal, in falling order and never negative.
  std::vector<double> variances;
};

/// `within` is positive definite.
Diagonalization Diagonalize(const Covariance& between, const Covariance& within);

}  // namespace senone
