#include "src/nnet1/final-scores.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "cudamatrix/error.h"
#include "cudamatrix/launch/team.h"

namespace senone {
namespace {

constexpr float kLeastProbability = 1e-20F;

template <class T>
struct ScoreProgram {
  bool apply_log;
  MatrixRows<const T> outputs;
  const float* offsets;
  MatrixRows<float> scores;
  float* faults;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    if (apply_log) {
      team.Map(
          scores.cols, [](int, float y, float offset) { return PreciseLog(y + kLeastProbability) + offset; },
          scores[row], outputs[row], offsets);
    } else {
      team.Map(scores.cols, [](int, float y, float offset) { return y + offset; }, scores[row], outputs[row], offsets);
    }
    team.Sync();
    const float fault = team.Sum(scores.cols, [](int, float score) { return score * 0; }, scores[row]);
    if (team.IsLeader()) faults[row] = fault;
  }
};

}  // namespace

std::vector<float> PriorOffsets(const std::vector<double>& counts, const PriorOptions& options) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  if (!(total > 0) || !std::isfinite(total) || std::ranges::min(counts) < 0)
    throw Error("the counts of frames must be finite, not negative and not all zero");
  const double ruled_out = std::sqrt(std::numeric_limits<float>::max());
  std::vector<float> offsets;
  for (const double count : counts) {
    const double log_prior = count / total < options.floor ? ruled_out : std::log(count / total + kLeastProbability);
    offsets.push_back(static_cast<float>(-options.scale * log_prior));
  }
  return offsets;
}

FinalScores::FinalScores(const FinalScoreOptions& options, int64_t dim, Device& device)
    : apply_log_(options.apply_log), offsets_(device, dim) {
  if (options.offsets.empty()) return;
  if (std::ssize(options.offsets) != dim) {
    throw Error("there are priors for " + std::to_string(options.offsets.size()) + " classes but the model has " +
                std::to_string(dim) + " outputs");
  }
  CopyFromHost(options.offsets, offsets_);
}

void FinalScores::Compute(ConstTensorView outputs, MatrixView<float> scores, VectorView<float> faults) const {
  WithStorage(outputs.type(), [&]<class T>() {
    ForEachRow("FinalScores", scores, {.passes = 2, .flops = 4},
               ScoreProgram<T>{apply_log_, outputs.As<T>(), offsets_.data(), scores, faults.data()});
  });
}

}  // namespace senone
