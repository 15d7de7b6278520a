#pragma once

#include "cudamatrix/ops/products.h"
#include "cudamatrix/packed/cu-packed-matrix.h"

// Products with symmetric matrices. A vector is a row or a column. With beta = 0 the old contents of the result are not
// read.

namespace senone {

/// s = alpha x x' + beta s, for a vector x.
template <class T>
void AddVec2(double alpha, ConstTensorView x, double beta, CuSpMatrix<T>& s);

/// s = alpha op(x) op(x)' + beta s: x x' with kNoTrans and x'x with kTrans. A float x may go into a double s; the
/// product is then made in float. It takes memory from the pool, so it cannot be part of a captured graph.
template <class T>
void AddMat2(double alpha, ConstTensorView x, MatrixTransposeType op, double beta, CuSpMatrix<T>& s);

/// y = alpha s x + beta y, for vectors x and y, which may be the same.
template <class T>
void AddSpVec(double alpha, const CuSpMatrix<T>& s, ConstTensorView x, double beta, TensorView y);

/// The trace of a b.
template <class T>
double TraceSpSp(const CuSpMatrix<T>& a, const CuSpMatrix<T>& b);

}  // namespace senone
