#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/model/model.h"
#include "src/nnet1/forward-table.h"

namespace senone {

/// Runs a hybrid model on `input`, a table of features or a data directory. For each input frame, whatever the
/// network's own rate, it writes the classes' log posteriors plus `offsets`.
ForwardTotals ForwardHybrid(Model& model, std::vector<float> offsets, const std::string& input,
                            std::string_view wspecifier);

}  // namespace senone
