#pragma once

#include <cstdint>

#include "cudamatrix/io/kaldi-io.h"

namespace senone {

/// Throws unless the features are `dim` wide and finite.
void CheckFeatureValues(const HostMatrix<float>& features, int64_t dim);

}  // namespace senone
