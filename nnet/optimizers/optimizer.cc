#include "nnet/optimizers/optimizer.h"

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/team.h"
#include "nnet/optimizers/run-parts.h"
#include "nnet/optimizers/running-statistics.h"

namespace senone {
namespace {

struct BeginStepProgram {
  OptimizerOptions options;
  const float* squares;
  int count;
  bool ticks;
  TrainingClock* clock;
  StepSettings* settings;
  LossTotals* loss;
  StepTotals* totals;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t /*item*/) const {
    const float norm = std::sqrt(team.Sum(count, [](int, float square) { return square; }, squares));
    if (!team.IsLeader()) return;
    const uint32_t step = clock->step;
    const LossTotals own = loss != nullptr ? *loss : LossTotals{};
    const bool taken = IsFinite(norm) && IsFinite(static_cast<float>(own.loss));
    if (ticks) {
      ++clock->step;
      if (loss != nullptr) *loss = {};
      totals->loss += taken ? own.loss : 0;
      totals->labels += taken ? own.labels : 0;
      totals->skipped += taken ? 0 : 1;
      totals->skipped_in_a_row = taken ? 0 : totals->skipped_in_a_row + 1;
    }
    const float steps = static_cast<float>(step) + 1;
    const float clip =
        options.max_gradient_norm > 0 && norm > options.max_gradient_norm ? options.max_gradient_norm / norm : 1;
    *settings = {.rate = options.schedule.Rate(step),
                 .gradient_scale = taken ? clip : 0,
                 .mean_scale = 1 / (1 - std::pow(options.momentum, steps)),
                 .root_scale = 1 / std::sqrt(1 - std::pow(options.beta2, steps))};
  }
};

// A rule turns a gradient into the direction of the step, and brings its own state up to date unless told to skip.

struct SgdRule {
  static constexpr int kFlops = 0;
  SENONE_HOST_DEVICE float operator()(const StepSettings& /*step*/, bool /*skip*/, float gradient) const {
    return gradient;
  }
};

struct MomentumRule {
  static constexpr int kFlops = 2;
  float momentum;
  SENONE_HOST_DEVICE float operator()(const StepSettings& /*step*/, bool skip, float gradient, float& velocity) const {
    velocity = skip ? velocity : momentum * velocity + gradient;
    return velocity;
  }
};

struct AdamRule {
  static constexpr int kFlops = 12;
  float beta1;
  float beta2;
  float epsilon;
  SENONE_HOST_DEVICE float operator()(const StepSettings& step, bool skip, float gradient, float& mean,
                                      float& mean_square) const {
    mean = skip ? mean : beta1 * mean + (1 - beta1) * gradient;
    mean_square = skip ? mean_square : beta2 * mean_square + (1 - beta2) * gradient * gradient;
    return step.mean_scale * mean * Reciprocal(step.root_scale * std::sqrt(mean_square) + epsilon);
  }
};

template <class Rule>
struct UpdateOp {
  static constexpr int kFlops = Rule::kFlops + 5;
  Rule rule;
  float rate_factor;
  float weight_decay;

  template <class... State>
  SENONE_HOST_DEVICE void operator()(float& weight, float& rounded, float gradient, const StepSettings& step,
                                     State&... state) const {
    const bool skip = step.gradient_scale == 0 || !IsFinite(gradient);
    const float direction = rule(step, skip, step.gradient_scale * gradient, state...);
    weight = skip ? weight : weight - step.rate * rate_factor * (direction + weight_decay * weight);
    rounded = weight;
  }
};

struct SettleStatisticsOp {
  static constexpr int kFlops = 0;
  SENONE_HOST_DEVICE void operator()(float& running, float& kept, const StepSettings& step) const {
    running = kept = step.gradient_scale == 0 ? kept : running;
  }
};

}  // namespace

Optimizer::Optimizer(Parameters& parameters, const OptimizerOptions& options, LossTotals* loss)
    : parameters_(parameters),
      options_(options),
      loss_(loss),
      totals_(parameters.device(), 1),
      settings_(parameters.device(), 1) {
  parameters.AllocateGradients();
  Device& device = parameters.device();
  const bool adam = options.kind == OptimizerOptions::Kind::kAdamW;
  const auto factor = [&](size_t i) { return options.rate_factor.Of(i); };
  const auto decay = [&](size_t i) {
    return options.decay_vectors || !IsVector(parameters.specs()[i]) ? options.weight_decay : 0;
  };
  const auto alike = [&](size_t a, size_t b) { return factor(a) == factor(b) && decay(a) == decay(b); };
  for (const auto& [first, all] : parameters.Runs(alike)) {
    if (!Learns(parameters.specs()[first])) continue;
    const int64_t size = all.value.cols();
    runs_.push_back({all, factor(first), decay(first),
                     CuVector<float>(device, adam || options.momentum != 0 ? size : 0),
                     CuVector<float>(device, adam ? size : 0)});
  }
  if (!options.AllowsEarlyUpdates()) column_squares_ = CuVector<float>(device, parameters.Gradients().cols());
  for (const MatrixView<float>& running : RunningStatistics(parameters))
    statistics_.push_back({running, CuVector<float>(device, running.cols())});
  KeepStatistics();
}

void Optimizer::KeepStatistics() {
  for (const auto& [running, kept] : statistics_) Copy(running, kept);
}

void Optimizer::AddTo(TrainingState& state) const {
  state.AddBytes("totals", totals_);
  for (const Run& run : runs_) {
    AddStateOfRun(parameters_, run.all, "mean", run.mean, state);
    AddStateOfRun(parameters_, run.all, "mean_square", run.mean_square, state);
  }
}

void Optimizer::FindSettings(bool ticks) {
  const MatrixView<const float> gradient = parameters_.Gradients();
  const int64_t count = column_squares_.size();
  if (count > 0) SumColumns("GradientNorm", Over(gradient), AccumulateSquaresOp{}, Into(column_squares_), In(gradient));
  RunTeams(parameters_.device(), {"BeginStep"}, {1, count / 8, count},
           BeginStepProgram{options_, column_squares_.data(), static_cast<int>(count), ticks, parameters_.clock(),
                            settings_.data(), loss_, totals_.data()});
}

void Optimizer::UpdatePart(const Run& run, const Parameter& part, const PendingProduct* gradient) const {
  const OptimizerOptions& o = options_;
  WithUpdateOperands(part, gradient, [&](const auto& rounded, const auto& values) {
    const auto update = [&]<class Rule>(const char* name, const Rule& rule, const auto&... state) {
      Map(name, Over(part.value), UpdateOp<Rule>{rule, run.rate_factor, run.weight_decay}, InOut(part.value), rounded,
          values, Scalar(settings_.data()), InOut(StateOfPart(run.all, state, part))...);
    };
    if (o.kind == OptimizerOptions::Kind::kAdamW) {
      update("AdamW", AdamRule{o.momentum, o.beta2, o.epsilon}, run.mean, run.mean_square);
    } else if (o.momentum != 0) {
      update("Sgd", MomentumRule{o.momentum}, run.mean);
    } else {
      update("Sgd", SgdRule{});
    }
  });
}

void Optimizer::UpdateEarly(size_t index, const PendingProduct& gradient) {
  // The clock stands still, since dropout's masks are still to be made from it.
  if (updated_early_.empty()) FindSettings(/*ticks=*/false);
  updated_early_.push_back(parameters_[index]);
  for (const Run& run : runs_) {
    if (IsInRun(run.all, parameters_[index])) UpdatePart(run, parameters_[index], &gradient);
  }
}

void Optimizer::Update() {
  FindSettings(/*ticks=*/true);
  for (const Run& run : runs_) {
    for (const Parameter& part : RestOfRun(run.all, updated_early_)) UpdatePart(run, part, nullptr);
  }
  updated_early_.clear();
  for (const auto& [running, kept] : statistics_)
    Map("SettleStatistics", Over(running), SettleStatisticsOp{}, InOut(running), InOut(kept), Scalar(settings_.data()));
}

}  // namespace senone
