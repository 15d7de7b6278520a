#pragma once

#include <span>

#include "cudamatrix/ops/product-tiles.h"

// The products of a time-delay layer's taps, which have one shape and read nearly the same memory. They take one
// launch, where CanTile allows it.

namespace senone {

/// For a result in bf16. Rows of `whole` that the terms lack keep only beta's share.
void AddUpProducts(const char* name, std::span<const Product> terms, TensorView whole);

/// Sets `whole`, of floats and without gaps, to each term's a' b, side by side.
void SetProductsSideBySide(const char* name, std::span<const Product> terms, MatrixView<float> whole);

}  // namespace senone
