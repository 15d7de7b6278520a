#pragma once

#include <optional>

#include "cudamatrix/device.h"
#include "src/cluster/ranks.h"
#include "src/training/request.h"

namespace senone {

/// From a data directory to OUT/model.safetensors and the run's report, by way of its checkpoint if OUT has one. What
/// it chooses, and its progress, go to standard error. `initial` is the model that the request's `init` names, on the
/// device.
void Train(const TrainingRequest& request, std::optional<Model> initial, Device& device, ElementType precision,
           const Ranks& ranks);

}  // namespace senone
