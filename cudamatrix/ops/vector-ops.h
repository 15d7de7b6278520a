#pragma once

#include <cstdint>

#include "cudamatrix/views.h"

// Element-wise operations and sums, on vectors and matrices of bf16, float or double. With beta = 0 the old contents
// of the result are not read.

namespace senone {

void SetConst(double value, TensorView y);

/// y = alpha x + beta y, for x and y of one shape and type.
void AddScaled(double alpha, ConstTensorView x, double beta, TensorView y);

/// y = alpha (the sum down each column of x) + beta y, for a vector y. Where x is bf16, y is float.
void AddColSum(double alpha, ConstTensorView x, double beta, TensorView y);

/// y = x, rounded or widened between float and bf16.
void Convert(ConstTensorView x, TensorView y);

/// The column of each row's largest value, the first on ties, for bf16 or float rows of up to 2^24 values.
void FindRowMaxId(ConstTensorView x, VectorView<int32_t> ids);

}  // namespace senone
