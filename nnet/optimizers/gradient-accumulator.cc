#include "nnet/optimizers/gradient-accumulator.h"

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/team.h"

namespace senone {
namespace {

struct WeightedMeanOp {
  static constexpr int kFlops = 3;
  SENONE_HOST_DEVICE void operator()(float& mean, float kept, float gradient, int32_t kept_labels,
                                     int32_t labels) const {
    const float share = static_cast<float>(labels) / static_cast<float>(kept_labels + labels);
    // What an earlier update left may not be finite.
    mean = kept_labels == 0 ? gradient : kept + share * (gradient - kept);
  }
};

struct NextPartProgram {
  const int32_t* labels;
  int32_t* kept_labels;
  TrainingClock* clock;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t /*item*/) const {
    if (!team.IsLeader()) return;
    *kept_labels += *labels;
    clock->seed += GradientAccumulator::kSeedStride;
  }
};

void Join(MatrixView<float> kept, MatrixView<float> gradients, const int32_t* kept_labels, const int32_t* labels,
          MatrixView<float> mean) {
  Map("AccumulateGradients", Over(mean), WeightedMeanOp{}, Out(mean), In(kept), In(gradients), Scalar(kept_labels),
      Scalar(labels));
}

}  // namespace

GradientAccumulator::GradientAccumulator(Parameters& parameters)
    : parameters_(parameters), kept_labels_(parameters.device(), 1) {
  parameters.AllocateGradients();
  kept_ = CuMatrix<float>(parameters.device(), parameters.Gradients().rows(), parameters.Gradients().cols());
}

void GradientAccumulator::Keep(const int32_t* labels) {
  Join(kept_, parameters_.Gradients(), kept_labels_.data(), labels, kept_);
  RunTeams(parameters_.device(), {"NextPart"}, {1, 1, 1},
           NextPartProgram{labels, kept_labels_.data(), parameters_.clock()});
}

void GradientAccumulator::Finish(const int32_t* labels) {
  Join(kept_, parameters_.Gradients(), kept_labels_.data(), labels, parameters_.Gradients());
  SetZero(kept_labels_);
}

}  // namespace senone
