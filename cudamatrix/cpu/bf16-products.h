#pragma once

#include "cudamatrix/device.h"

namespace senone::detail {

/// A product of bf16 operands, on a processor with AVX512-BF16; with AMX too, it uses that. A cell's value depends
/// neither on the other rows and columns nor on the number of threads. Inside an OpenMP region, each thread may call it
/// and then works alone.
void MultiplyBf16(const Product& product);

}  // namespace senone::detail
