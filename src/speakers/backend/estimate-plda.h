#pragma once

#include <cstdint>
#include <vector>

#include "src/speakers/backend/back-end.h"
#include "src/speakers/backend/speaker-statistics.h"

namespace senone {

/// Expectation-maximisation of the two covariances, which both start as the identity. `counts` are the speakers'.
Plda EstimatePlda(const SpeakerStatistics& statistics, const std::vector<int32_t>& counts, int iterations);

}  // namespace senone
