#pragma once

#include <span>

#include "src/training/examples.h"
#include "src/training/settings.h"

namespace senone {

/// Trains the model's weights with CTC, and reports on standard error. `validation` may be empty. Throws if the loss
/// stops being finite.
void RunTrainingLoop(Model& model, const FeatureStore& store, std::span<const Example> training,
                     std::span<const Example> validation, const TrainingRequest& request,
                     const TrainingSettings& settings);

}  // namespace senone
