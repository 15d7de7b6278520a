#pragma once

#include <string>

#include "src/nnet1/model.h"

namespace senone {

/// What nnet-info prints: the sizes, and each layer with the statistics of its weights, in Kaldi's layout.
std::string Summarize(const Nnet1Model& model);

}  // namespace senone
