#include "nnet/optimizers/weight-average.h"

#include "cudamatrix/launch/map.h"
#include "cudamatrix/ops/elementwise.h"
#include "nnet/optimizers/run-parts.h"

namespace senone {
namespace {

/// In this form a value that never changes, such as an index, stays exact.
struct RunningMeanOp {
  static constexpr int kFlops = 3;
  float share;
  SENONE_HOST_DEVICE void operator()(float& mean, float x) const { mean += share * (x - mean); }
};

}  // namespace

WeightAverage::WeightAverage(Parameters& parameters) : parameters_(parameters) {
  for (const ParameterRun& run : parameters.Runs([](size_t, size_t) { return true; }))
    runs_.push_back({run.all, CuVector<float>(parameters.device(), run.all.value.cols())});
}

void WeightAverage::Sample() {
  const RunningMeanOp op{1 / static_cast<float>(++samples_)};
  for (const auto& [all, mean] : runs_) Map("AverageWeights", Over(mean), op, InOut(mean), In(all.value));
}

void WeightAverage::AddTo(TrainingState& state) {
  state.AddHostValue("averaged_samples", samples_);
  for (const auto& [all, mean] : runs_) AddStateOfRun(parameters_, all, "average", mean, state);
}

void WeightAverage::Apply() const {
  if (samples_ == 0) return;
  for (const auto& [all, mean] : runs_) {
    Convert(mean, all.value);
    UpdateRoundedCopy(all);
  }
}

}  // namespace senone
