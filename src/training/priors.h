#pragma once

#include "src/model/model.h"

namespace senone {

/// Starts the output's bias, if it has one, at the log of each class's share of the frames. Otherwise the first epochs
/// go into making such constants out of normalised activations, and CTC can stay stuck there for long.
void StartFromPriors(const ClassCounts& counts, Model& model);

}  // namespace senone
