#pragma once

#include "cudamatrix/cu-rand.h"
#include "cudamatrix/packed/cu-packed-matrix.h"

// Operations that are the same for symmetric and triangular matrices. A factor of 0 on the result means that its old
// contents are not read.

namespace senone {

template <class T>
void SetZero(CuPackedMatrix<T>& a) {
  SetZero(a.values());
}

/// a = the identity.
template <class T>
void SetUnit(CuPackedMatrix<T>& a);

/// Each stored value is drawn from the standard Gaussian.
template <class T>
void SetRandn(CuRand& random, CuPackedMatrix<T>& a) {
  random.RandGaussian(a.values());
}

/// a = alpha a.
template <class T>
void Scale(double alpha, CuPackedMatrix<T>& a);

/// b = alpha a + beta b.
template <class T>
void AddPacked(double alpha, const CuPackedMatrix<T>& a, double beta, CuPackedMatrix<T>& b);

// These three leave the values off the diagonal as they are.
template <class T>
void SetDiag(double value, CuPackedMatrix<T>& a);
template <class T>
void ScaleDiag(double alpha, CuPackedMatrix<T>& a);
template <class T>
void AddToDiag(double value, CuPackedMatrix<T>& a);

template <class T>
double Trace(const CuPackedMatrix<T>& a);

/// The log of the determinant's magnitude, which is minus infinity for a singular matrix.
template <class T>
double LogDet(const CuTpMatrix<T>& a);

}  // namespace senone
