#pragma once

#include "cudamatrix/packed/cu-packed-matrix.h"
#include "cudamatrix/packed/packed-ops.h"

// Each of these works in a full matrix, waits for the device to learn whether it succeeded, and changes no operand if
// it throws. A matrix with a value that is not finite does not count as positive definite.

namespace senone {

/// The factor with a positive diagonal for which s = factor factor'. Throws unless s is positive definite.
template <class T>
void Cholesky(const CuSpMatrix<T>& s, CuTpMatrix<T>& factor);

/// Throws unless s is positive definite.
template <class T>
void Invert(CuSpMatrix<T>& s);

/// Throws if a value on the diagonal is zero or not finite.
template <class T>
void Invert(CuTpMatrix<T>& a);

/// inverse = the inverse of factor factor'. Throws as inverting the factor would.
template <class T>
void InvertFromCholesky(const CuTpMatrix<T>& factor, CuSpMatrix<T>& inverse);

/// The log of the determinant. Throws unless s is positive definite.
template <class T>
double LogDet(const CuSpMatrix<T>& s);

/// s = vectors diag(values) vectors', with the values in rising order and a unit eigenvector in each column.
/// Throws if a value of s is not finite.
template <class T>
void Eig(const CuSpMatrix<T>& s, TensorView values, TensorView vectors);

/// The eigenvalues alone, which take much less time.
template <class T>
void Eig(const CuSpMatrix<T>& s, TensorView values);

}  // namespace senone
