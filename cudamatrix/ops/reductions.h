#pragma once

#include <cstdint>

#include "cudamatrix/ops/products.h"
#include "cudamatrix/views.h"

// Sums and searches, of float or double. Those that give a value wait for the device.

namespace senone {

/// y = alpha (the sum down each column of x) + beta y. Also for bf16 x, with float y.
void AddColSum(double alpha, ConstTensorView x, double beta, TensorView y);
/// y = alpha (the sum along each row of x) + beta y.
void AddRowSum(double alpha, ConstTensorView x, double beta, TensorView y);
/// y[n, b] = the sum over a of x[n, a, b], where a row of x holds `middle` runs as long as a row of y.
void SumMiddleAxis(ConstTensorView x, int64_t middle, TensorView y);

double Sum(ConstTensorView x);
/// The sum of x y, cell by cell.
double Dot(ConstTensorView x, ConstTensorView y);
/// The root of the sum of squares, even where the squares are out of the type's range.
double Norm(ConstTensorView x);
/// x[first] + x[first + step] + ..., for a vector.
double StridedSum(ConstTensorView x, int64_t first, int64_t step);
/// Of a square matrix.
double SumLogDiag(ConstTensorView x);
/// The trace of a op(b), without forming the product.
double TraceMatMat(ConstTensorView a, ConstTensorView b, MatrixTransposeType op_b = kNoTrans);

/// In a vector: from 0, the first on ties, and -1 if it is empty. A NaN counts as infinite.
int64_t IndexOfLargestMagnitude(ConstTensorView x);
/// The column of each row's largest value, the first on ties, for bf16 or float rows of up to 2^24 values.
void FindRowMaxId(ConstTensorView x, VectorView<int32_t> ids);

}  // namespace senone
