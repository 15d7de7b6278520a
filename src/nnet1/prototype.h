#pragma once

#include <cstdint>
#include <string_view>

#include "src/nnet1/model.h"

namespace senone {

/// The model that a prototype describes, with the weights that Kaldi draws from this seed. `name` is an extended file
/// name. An error names the file and the line. It throws before it would make more than `most_values` in all.
Nnet1Model InitializeNnet1(std::string_view name, uint32_t seed, int64_t most_values = INT32_MAX);

}  // namespace senone
