#pragma once

#include "cudamatrix/views.h"

// Operations on each cell by itself. They take float or double, and the result may be the very view that an input is,
// but may not overlap it otherwise.

namespace senone {

/// Also for bf16.
void SetConst(double value, TensorView y);

/// y = alpha x + beta y. Also for bf16.
void AddScaled(double alpha, ConstTensorView x, double beta, TensorView y);

/// y = x, rounded or widened between float and bf16.
void Convert(ConstTensorView x, TensorView y);

/// Exchanges the values of two views.
void SwapContents(TensorView x, TensorView y);

/// Multiplies row r of y by scale[r]. The scale may be a part of y, here and below.
void MulRowsVec(ConstTensorView scale, TensorView y);
/// Multiplies column c of y by scale[c].
void MulColsVec(ConstTensorView scale, TensorView y);

void Exp(ConstTensorView x, TensorView y);
void Log(ConstTensorView x, TensorView y);
/// y = log(1 - x), which keeps the digits of a small x.
void LogOneMinus(ConstTensorView x, TensorView y);

}  // namespace senone
