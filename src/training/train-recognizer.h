#pragma once

#include "cudamatrix/device.h"
#include "src/training/settings.h"

namespace senone {

/// From a data directory to OUT/model.safetensors. What it chooses, and its progress, go to standard error.
void TrainRecognizer(const TrainingRequest& request, Device& device, ElementType precision);

}  // namespace senone
