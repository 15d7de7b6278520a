#pragma once

#include <string_view>

#include "src/nnet1/model.h"

// nnet1 model files, in text and binary, under extended file names.

namespace senone {

/// An error names the file, the component and the values at fault.
Nnet1Model ReadNnet1(std::string_view name);
/// From a stream that stands at the model's first byte.
Nnet1Model ReadNnet1(std::istream& in);

/// Refuses weights that are not finite. An earlier file is replaced only on success.
void WriteNnet1(const Nnet1Model& model, std::string_view name, bool binary);

}  // namespace senone
