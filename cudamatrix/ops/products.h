#pragma once

#include <cstdint>

#include "cudamatrix/views.h"

namespace senone {

enum MatrixTransposeType : uint8_t { kNoTrans, kTrans };

/// c = alpha op(a) op(b) + beta c. With beta = 0, c is not read. The three have one element type, except that bf16
/// operands may have a float result; their sums are made in float either way. `name` is for errors and the profile.
void AddMatMat(double alpha, ConstTensorView a, MatrixTransposeType op_a, ConstTensorView b, MatrixTransposeType op_b,
               double beta, TensorView c, const char* name = "AddMatMat");

}  // namespace senone
