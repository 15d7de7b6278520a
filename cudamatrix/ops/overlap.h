#pragma once

#include "cudamatrix/views.h"

// Whether views share memory. The answer is exact, so two ranges of columns of one matrix are apart.

namespace senone::detail {

bool Overlap(MatrixView<const char> a, MatrixView<const char> b);
bool Overlap(ConstTensorView a, ConstTensorView b);

/// Whether each cell of one is the same cell of the other.
bool Coincide(MatrixView<const char> a, MatrixView<const char> b);

/// Throws if the two overlap.
void CheckApart(const char* operation, ConstTensorView a, ConstTensorView b);
/// For element-wise operations: throws if the two overlap and do not coincide.
void CheckSameOrApart(const char* operation, ConstTensorView a, ConstTensorView b);

}  // namespace senone::detail
