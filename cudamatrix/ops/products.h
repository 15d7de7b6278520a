#pragma once

#include <cstdint>

#include "cudamatrix/views.h"

namespace senone {

enum MatrixTransposeType : uint8_t { kNoTrans, kTrans };

/// c = alpha op(a) op(b) + beta c. With beta = 0, c is not read. The three have one element type, except that bf16
/// operands may have a float result; their sums are made in float either way. `name` is for errors and the profile.
void AddMatMat(double alpha, ConstTensorView a, MatrixTransposeType op_a, ConstTensorView b, MatrixTransposeType op_b,
               double beta, TensorView c, const char* name = "AddMatMat");

// The rest take float or double.

/// y = alpha op(m) x + beta y.
void AddMatVec(double alpha, ConstTensorView m, MatrixTransposeType op_m, ConstTensorView x, double beta, TensorView y);
/// m = alpha x y' + beta m.
void AddVecVec(double alpha, ConstTensorView x, ConstTensorView y, double beta, TensorView m);
/// out[n, a, b] = x[n, a] y[n, b], where a row of `out` holds a run as long as a row of y for each a.
void RowOuterProduct(ConstTensorView x, ConstTensorView y, TensorView out);

}  // namespace senone
