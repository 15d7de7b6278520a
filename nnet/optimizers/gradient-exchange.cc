#include "nnet/optimizers/gradient-exchange.h"

#include <algorithm>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/team.h"
#include "nnet/optimizers/gradient-accumulator.h"
#include "nnet/optimizers/running-statistics.h"

namespace senone {
namespace {

struct BeginShareProgram {
  StepShare share;
  StepShare* on_device;
  TrainingClock* clock;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t /*item*/) const {
    if (!team.IsLeader()) return;
    *on_device = share;
    clock->seed += share.parts_before * GradientAccumulator::kSeedStride;
  }
};

struct EndShareProgram {
  const StepShare* share;
  TrainingClock* clock;
  LossTotals* loss;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t /*item*/) const {
    if (!team.IsLeader()) return;
    clock->seed += share->parts_after * GradientAccumulator::kSeedStride;
    if (share->weight == 0) *loss = {};
  }
};

struct WeighOp {
  static constexpr int kFlops = 1;
  SENONE_HOST_DEVICE void operator()(float& x, const StepShare& share) const {
    x = share.weight == 0 ? 0 : share.weight * x;
  }
};

}  // namespace

GradientExchange::GradientExchange(Parameters& parameters, VectorView<LossTotals> loss, Collective& collective,
                                   bool is_last_rank, int64_t bucket_values)
    : parameters_(parameters),
      loss_(loss),
      collective_(collective),
      is_last_rank_(is_last_rank),
      share_(parameters.device(), 1),
      offered_(parameters.specs().size()) {
  parameters.AllocateGradients();
  const std::vector<ParameterSpec>& specs = parameters.specs();
  // The vectors lie together, so they are complete only when the first layer is.
  for (const bool vectors : {false, true}) {
    const float* end = nullptr;
    for (size_t i = specs.size(); i-- > 0;) {
      if (!Learns(specs[i]) || IsVector(specs[i]) != vectors) continue;
      const MatrixView<float> own = parameters[i].gradient;
      if (end == nullptr || buckets_.back().gradients.size() >= bucket_values) {
        buckets_.emplace_back();
        end = own.data() + own.rows() * own.stride();
      }
      buckets_.back().gradients = {parameters.device(), own.data(), end - own.data()};
      buckets_.back().parameters.push_back(i);
    }
  }
}

void GradientExchange::BeginStep(const StepShare& share) {
  RunTeams(parameters_.device(), {"Exchange.begin"}, {1, 1, 1},
           BeginShareProgram{share, share_.data(), parameters_.clock()});
}

void GradientExchange::StartMean(MatrixView<float> x) {
  Map("Exchange.weigh", Over(x), WeighOp{}, InOut(x), Scalar(share_.data()));
  collective_.StartSum(x);
}

void GradientExchange::Offer(const Node& node) {
  for (const int parameter : node.parameters) offered_[parameter] = true;
  const auto is_offered = [&](size_t parameter) -> bool { return offered_[parameter]; };
  while (sent_ < buckets_.size() && std::ranges::all_of(buckets_[sent_].parameters, is_offered))
    StartMean(buckets_[sent_++].gradients);
}

void GradientExchange::Finish() {
  while (sent_ < buckets_.size()) StartMean(buckets_[sent_++].gradients);
  sent_ = 0;
  offered_.assign(offered_.size(), false);
  for (const MatrixView<float>& statistics : RunningStatistics(parameters_)) StartMean(statistics);
  Device& device = parameters_.device();
  RunTeams(device, {"Exchange.end"}, {1, 1, 1}, EndShareProgram{share_.data(), parameters_.clock(), loss_.data()});
  collective_.StartSum(VectorView(device, &loss_.data()->loss, sizeof(LossTotals) / sizeof(double)));
  collective_.AwaitSums();
}

void GradientExchange::TakeFromLastRank(MatrixView<float> x) {
  if (!is_last_rank_) SetZero(x);
  collective_.StartSum(x);
  collective_.AwaitSums();
}

}  // namespace senone
