#include "nnet/optimizers/kaldi-sgd.h"

#include <utility>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/team.h"

namespace senone {
namespace {

struct UpdateOp {
  static constexpr int kFlops = 12;
  float rate;
  float momentum;
  float bound;
  float penalty_rate;
  /// Times that rate.
  float l1;
  float l2;

  SENONE_HOST_DEVICE void operator()(float& weight, float& rounded, float& velocity, float gradient,
                                     int32_t frames) const {
    velocity = Min(Max(momentum * velocity + gradient, -bound), bound);
    weight -= l2 * static_cast<float>(frames) * weight;
    const float pull = weight == 0 ? 0 : std::copysign(l1 * static_cast<float>(frames), weight);
    // Under the L1 penalty, a weight that would cross zero stops there.
    const bool stops = pull != 0 && (weight - penalty_rate * velocity - pull > 0) != (weight > 0);
    velocity = stops ? 0 : velocity;
    rounded = weight = stops ? 0 : weight - pull - rate * velocity;
  }
};

struct ShrinkRowsProgram {
  float longest;
  MatrixRows<float> weight;
  /// Null in float.
  MatrixRows<Bf16> rounded;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    const float length = std::sqrt(team.Sum(weight.cols, [](int, float x) { return x * x; }, weight[row]));
    if (!(length > longest)) return;
    const auto shrink = [scale = longest / length](int, float x) { return scale * x; };
    if (rounded.data != nullptr) team.Map(weight.cols, shrink, rounded[row], weight[row]);
    team.Sync();
    team.Map(weight.cols, shrink, weight[row], weight[row]);
  }
};

struct TickProgram {
  TrainingClock* clock;
  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t /*item*/) const {
    if (team.IsLeader()) ++clock->step;
  }
};

}  // namespace

KaldiSgd::KaldiSgd(Parameters& parameters, std::vector<KaldiRule> rules, const KaldiSgdOptions& options)
    : parameters_(parameters), rules_(std::move(rules)), options_(options), velocities_(rules_.size()) {
  parameters.AllocateGradients();
  for (size_t i = 0; i < rules_.size(); ++i) {
    const ParameterSpec& spec = parameters.specs()[i];
    if (Moves(i) && rules_[i].has_momentum && options.momentum != 0)
      velocities_[i] = CuMatrix<float>(parameters.device(), spec.rows, spec.cols);
  }
}

bool KaldiSgd::Moves(size_t parameter) const {
  const KaldiRule& rule = rules_[parameter];
  return parameters_.specs()[parameter].trained &&
         (rule.rate_factor != 0 || rule.penalty_factor != 0 || rule.max_row_norm > 0);
}

void KaldiSgd::Update(const int32_t* frames) {
  const bool narrow = parameters_.precision() == ElementType::kBf16;
  for (size_t i = 0; i < rules_.size(); ++i) {
    if (!Moves(i)) continue;
    const KaldiRule& rule = rules_[i];
    const Parameter parameter = parameters_[i];
    const MatrixView<Bf16> rounded = narrow ? parameter.rounded.As<Bf16>() : MatrixView<Bf16>();
    const float penalty_rate = options_.rate * rule.penalty_factor;
    const UpdateOp op{options_.rate * rule.rate_factor,
                      options_.momentum,
                      rule.gradient_clip > 0 ? rule.gradient_clip : kInfinity,
                      penalty_rate,
                      penalty_rate * options_.l1_penalty,
                      penalty_rate * options_.l2_penalty};
    const auto run = [&](const auto& copy) {
      const auto with = [&](const auto& velocity) {
        Map("KaldiSgd", Over(parameter.value), op, InOut(parameter.value), copy, velocity, In(parameter.gradient),
            Scalar(frames));
      };
      velocities_[i].data() != nullptr ? with(InOut(velocities_[i])) : with(Constant(0.0F));
    };
    narrow ? run(Out(rounded)) : run(Constant(0.0F));
    if (rule.max_row_norm > 0) {
      ForEachRow("KaldiSgd.max-norm", parameter.value, {.passes = 1, .flops = 2},
                 ShrinkRowsProgram{rule.max_row_norm, parameter.value, rounded});
    }
  }
  RunTeams(parameters_.device(), {"Tick"}, {1, 1, 1}, TickProgram{parameters_.clock()});
}

}  // namespace senone
