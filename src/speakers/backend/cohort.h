#pragma once

#include <cstdint>
#include <vector>

#include "src/speakers/backend/scoring-set.h"

namespace senone {

/// For each member of a set, the mean and standard deviation of its best scores against a cohort.
struct CohortMoments {
  std::vector<double> means;
  std::vector<double> deviations;

  double Normalize(double score, int32_t member) const { return (score - means[member]) / deviations[member]; }
};

/// Holds only a batch of the scores at a time. Throws if a member's `top` scores are all equal.
CohortMoments MeasureAgainstCohort(const ScoringSet& members, const ScoringSet& cohort, int64_t top);

}  // namespace senone
