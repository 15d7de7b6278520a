#include "src/speakers/backend/cohort.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/products.h"

namespace senone {

CohortMoments MeasureAgainstCohort(const ScoringSet& members, const ScoringSet& cohort, int64_t top) {
  constexpr int64_t kMostScores = int64_t{1} << 21U;
  constexpr int64_t kLeastRows = 64;  // With fewer, the product would spend its time reading the cohort.
  const CuMatrix<double> tests = cohort.AsTests();
  Device& device = *tests.device();
  const ProfileScope scope(device, "cohort");
  const int64_t batch_rows = std::clamp(kMostScores / cohort.Size(), kLeastRows, kEmbeddingBatchRows);
  const CuVector<double> means(device, members.Size(), Contents::kUndefined);
  const CuVector<double> deviations(device, members.Size(), Contents::kUndefined);
  for (int64_t first = 0; first < members.Size(); first += batch_rows) {
    const int64_t count = std::min(batch_rows, members.Size() - first);
    const CuMatrix<double> scores(device, count, cohort.Size(), Contents::kUndefined);
    // A trial's test may take the enrolment's part, because the score of two single utterances is symmetric.
    AddMatMat(1, members.AsEnrolments(first, count), kNoTrans, tests, kTrans, 0, scores);
    MomentsOfLargest(scores, top, means.Range(first, count), deviations.Range(first, count));
  }

  CohortMoments moments{CopyToHost(means), CopyToHost(deviations)};
  constexpr double kRounding = 1e-12;
  for (int64_t i = 0; i < members.Size(); ++i) {
    if (moments.deviations[i] > kRounding * (1 + std::abs(moments.means[i]))) continue;
    throw Error(fmt::format("{}: its {} best scores for '{}' are equal, so they give no scale", cohort.Source(), top,
                            members.Key(i)));
  }
  return moments;
}

}  // namespace senone
