#pragma once

#include "cudamatrix/device.h"
#include "src/training/settings.h"

namespace senone {

/// As TrainRecognizer, but it learns the class that the request's targets give each frame.
void TrainHybridModel(const TrainingRequest& request, Device& device, ElementType precision);

}  // namespace senone
