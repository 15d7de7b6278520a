#pragma once

#include <cstdint>

#include "cudamatrix/ops/products.h"
#include "cudamatrix/profiler.h"
#include "cudamatrix/views.h"

namespace senone {

/// A device's library for symmetric and triangular matrices, held in full. It is the back end of packed/; call that
/// instead. Operands are float or double, already checked and not empty. `name` is for errors and the profile.
///
/// Factors are upper triangles, which the libraries, being column-major, see as the lower ones they are tuned for.
/// What is left below the diagonal is undefined. A `status` is on the device, and is set without waiting for it.
class Solver {
 public:
  virtual ~Solver() = default;

  /// Sets the lower triangle of c, or all of it, to op(x) op(x)'.
  virtual void MultiplyByTranspose(const char* name, ConstTensorView x, MatrixTransposeType op, TensorView c) = 0;
  /// Replaces a symmetric matrix by the u for which it is u'u. The status is 0, or the size of the first leading block
  /// that is not positive definite. A NaN may go unreported.
  virtual void Cholesky(const char* name, TensorView a, int32_t* status) = 0;
  /// Replaces u, which has no zero on its diagonal, by its inverse.
  virtual void InvertTriangle(const char* name, TensorView u) = 0;
  /// Replaces u, which has no zero on its diagonal, by the inverse of u'u.
  virtual void InvertFromCholesky(const char* name, TensorView u) = 0;
  /// Gives a symmetric matrix's eigenvalues in rising order, and `with_vectors` replaces its rows by the eigenvectors.
  /// The status is 0 if the method converged.
  virtual void Eig(const char* name, TensorView a, bool with_vectors, TensorView values, int32_t* status) = 0;
};

/// For the profile: one pass over `a`, and `cubes` times the cube of its side in arithmetic.
OpCost SolverCost(const char* name, ConstTensorView a, double cubes);

/// For the profile: half the work of a general product.
OpCost SymmetricProductCost(const char* name, ConstTensorView x, ConstTensorView c);

/// Throws unless BLAS can take `x`: its sides fit in 32 bits and its rows do not overlap.
void CheckBlasOperand(const char* name, ConstTensorView x);

}  // namespace senone
