#pragma once

#include <string_view>
#include <vector>

#include "src/speakers/backend/back-end.h"
#include "src/speakers/backend/diagonalize.h"
#include "src/speakers/backend/speaker-groups.h"

namespace senone {

/// All that LDA and PLDA need to know of their embeddings. Each embedding has the same weight.
struct SpeakerStatistics {
  std::vector<double> mean;
  /// A row for each speaker.
  CuMatrix<double> speaker_means;
  Covariance between;
  /// Positive definite.
  Covariance within;
};

/// Of the projected embeddings. Warns, naming the `stage`, if the covariance within speakers had to be floored.
SpeakerStatistics GatherStatistics(Device& device, const Embeddings& embeddings, const SpeakerGroups& groups,
                                   const Projection& projection, std::string_view stage);

}  // namespace senone
