#pragma once

#include "cudamatrix/device.h"
#include "src/training/settings.h"

namespace senone {

/// As TrainRecognizer, but it learns an embedding by telling the speakers of `utt2spk` apart.
void TrainSpeakerModel(const TrainingRequest& request, Device& device, ElementType precision);

}  // namespace senone
