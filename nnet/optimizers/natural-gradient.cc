#include "nnet/optimizers/natural-gradient.h"

#include <algorithm>
#include <vector>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/team.h"
#include "cudamatrix/ops/products.h"
#include "nnet/components/time-delay.h"
#include "nnet/components/windows.h"

namespace senone {
namespace {

/// A factor is shown the first rows of a batch: enough for its few directions, and fewer if they are very wide.
constexpr int64_t kMostRows = 2048;
constexpr int64_t kMostValues = int64_t{1} << 23U;
/// The factors change less as training goes on, so the steps between their updates are a share of the steps so far.
constexpr int64_t kStepsPerInterval = 8;
constexpr int64_t kLongestInterval = 16;
constexpr const char* kProduct = "AddMatMat.natural-gradient";

int64_t MostRows(int64_t dim) { return std::clamp<int64_t>(kMostValues / dim, 1, kMostRows); }

struct CopyAndSquareOp {
  static constexpr int kFlops = 2;
  SENONE_HOST_DEVICE void operator()(float& sum, float& y, float x) const {
    y = x;
    sum += x * x;
  }
};

/// Turns a parameter's row of sums of squares into a row of its scale, which is zero if they are not finite.
struct ScaleProgram {
  Schedule schedule;
  float max_change;
  const TrainingClock* clock;
  const NaturalGradient::Scaling* scalings;
  MatrixRows<float> rows;
  LossTotals* loss;

  SENONE_HOST_DEVICE static float GainAt(const double* gain) { return gain == nullptr ? 1 : static_cast<float>(*gain); }

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t item) const {
    const NaturalGradient::Scaling scaling = scalings[item];
    const float gain = GainAt(scaling.input_gain) * GainAt(scaling.output_gain);
    const float norm = std::sqrt(team.Sum(rows.cols, [](int, float square) { return square; }, rows[item]));
    const float change = schedule.Rate(clock->step) * scaling.rate_factor * gain * norm;
    const float scale = !IsFinite(change) ? 0 : change > max_change ? gain * max_change / change : gain;
    // Scaling by NaN instead would spoil the zeros between the gradients for good.
    if (!IsFinite(change) && team.IsLeader()) loss->loss = kInfinity;
    team.Sync();
    team.Map(rows.cols, [=](int) { return scale; }, rows[item]);
  }
};

struct ScaleOp {
  static constexpr int kFlops = 1;
  SENONE_HOST_DEVICE void operator()(float& y, float scale) const { y = scale == 0 ? 0 : scale * y; }
};

const double* GainOf(const std::optional<FisherFactor>& factor) { return factor ? factor->Gain() : nullptr; }

}  // namespace

NaturalGradient::NaturalGradient(const Network& network, Parameters& parameters, const OptimizerOptions& options)
    : parameters_(parameters), options_(options), observed_totals_(parameters.device()) {
  parameters.AllocateGradients();
  for (const Node& node : network.nodes()) AddFactors(node);

  std::vector<RowSpan> spans;
  std::vector<Scaling> scalings;
  for (int i = 0; i < std::ssize(parameters.specs()); ++i) {
    const MatrixView<float> gradient = parameters[i].gradient;
    if (gradient.data() == nullptr) continue;
    const auto row_at = [&](const float* place) {
      return static_cast<int32_t>(CeilDiv(place - parameters.Gradients().data(), Parameters::kAlignment));
    };
    spans.push_back({row_at(gradient.data()), row_at(gradient.data() + gradient.rows() * gradient.stride())});
    scalings.push_back({options.rate_factor.Of(i)});
    if (const auto sides = factors_.find(i); sides != factors_.end()) {
      scalings.back().input_gain = GainOf(sides->second.input);
      scalings.back().output_gain = GainOf(sides->second.output);
    }
  }
  Device& device = parameters.device();
  spans_ = CuVector<RowSpan>(device, spans);
  scalings_ = CuVector<Scaling>(device, scalings);
  scales_ = CuMatrix<float>(device, spans_.size(), Parameters::kAlignment);
}

void NaturalGradient::AddFactors(const Node& node) {
  if (dynamic_cast<const TimeDelay*>(node.component.get()) == nullptr) return;
  const ParameterSpec& spec = parameters_.specs()[node.parameters[0]];
  if (!Learns(spec)) return;
  Device& device = parameters_.device();
  const auto add = [&](std::optional<FisherFactor>& factor, int64_t dim) {
    if (dim > 1) factor.emplace(device, dim);
    if (const int64_t size = MostRows(dim) * dim; size > vectors_.size()) vectors_ = CuVector<float>(device, size);
    if (const int64_t size = (kMostRows + dim) * FisherFactor::kMaxRank; size > scratch_.size())
      scratch_ = CuVector<float>(device, size);
  };
  Sides& sides = factors_[node.parameters[0]];
  add(sides.input, spec.cols);
  add(sides.output, spec.rows);
}

Engine::BackwardObserver NaturalGradient::BeginStep(const FisherFactor::Agree& agree) {
  const int64_t step = step_++;
  if (step < next_observed_step_) return nullptr;
  next_observed_step_ = step + std::clamp<int64_t>(step / kStepsPerInterval, 1, kLongestInterval);
  const ProfileScope scope(parameters_.device(), "optimiser");
  const auto settle = observed_totals_.Await().skipped_in_a_row > 0 ? &FisherFactor::Forget : &FisherFactor::Refresh;
  for (auto& [index, sides] : factors_) {
    if (sides.input) std::invoke(settle, *sides.input);
    if (sides.output) std::invoke(settle, *sides.output);
  }
  return [this, agree](const Node& node, const Pass& pass) { Observe(node, pass, agree); };
}

void NaturalGradient::EndObservedStep(VectorView<const StepTotals> totals) { observed_totals_.Start(totals); }

void NaturalGradient::AddTo(TrainingState& state) {
  state.AddHostValue("fisher/step", step_);
  state.AddHostValue("fisher/next_observed_step", next_observed_step_);
  state.AddHostValue("fisher/observed_totals", observed_totals_.Await());
  for (auto& [index, sides] : factors_) {
    const std::string prefix = "fisher/" + parameters_.specs()[index].name;
    if (sides.input) sides.input->AddTo(prefix + "/input.", state);
    if (sides.output) sides.output->AddTo(prefix + "/output.", state);
  }
}

void NaturalGradient::Observe(const Node& node, const Pass& pass, const FisherFactor::Agree& agree) {
  const auto found = node.parameters.empty() ? factors_.end() : factors_.find(node.parameters[0]);
  if (found == factors_.end()) return;
  Sides& sides = found->second;
  const TimeContext context = node.component->Context();
  const TapWindows windows(context, pass.inputs[0].rows());
  const int32_t* mask = pass.frames.utterance_of_row + windows.first();
  if (sides.input) {
    std::vector<ConstTensorView> taps;
    for (int tap = 0; tap < context.width; ++tap) taps.push_back(windows.Inputs(pass.inputs[0], tap, 1));
    Show(*sides.input, taps, mask, agree);
  }
  if (sides.output) Show(*sides.output, {windows.Outputs(pass.output_gradient)}, mask, agree);
}

void NaturalGradient::Show(FisherFactor& factor, const std::vector<ConstTensorView>& parts, const int32_t* mask,
                           const FisherFactor::Agree& agree) const {
  const int64_t rows = std::min(parts[0].rows(), MostRows(factor.dim()));
  const MatrixView<float> x(parameters_.device(), vectors_.data(), rows, factor.dim());
  int64_t col = 0;
  for (const ConstTensorView& part : parts) {
    const MatrixView<float> copy = x.ColRange(col, part.cols());
    SumColumns("Fisher.gather", Over(copy).Masked(mask), CopyAndSquareOp{},
               Into(factor.Squares().ColRange(col, part.cols())), Out(copy), In(part.RowRange(0, rows)));
    col += part.cols();
  }
  factor.Observe(x, scratch_.data(), agree);
}

// Multiplying each frame's input and output gradient by the factors, as the paper does, comes to the same.
void NaturalGradient::Precondition(LossTotals* loss) const {
  Device& device = parameters_.device();
  for (const auto& [index, sides] : factors_) {
    const MatrixView<float> gradient = parameters_[index].gradient;
    if (sides.input) {
      const MatrixView<const float> w = sides.input->W();
      const MatrixView<float> along(device, scratch_.data(), gradient.rows(), w.rows());
      AddMatMat(1, gradient, kNoTrans, w, kTrans, 0, along, kProduct);
      AddMatMat(-1, along, kNoTrans, w, kNoTrans, 1, gradient, kProduct);
    }
    if (sides.output) {
      const MatrixView<const float> w = sides.output->W();
      const MatrixView<float> along(device, scratch_.data(), w.rows(), gradient.cols());
      AddMatMat(1, w, kNoTrans, gradient, kNoTrans, 0, along, kProduct);
      AddMatMat(-1, w, kTrans, along, kNoTrans, 1, gradient, kProduct);
    }
  }
  LimitChanges(loss);
}

void NaturalGradient::LimitChanges(LossTotals* loss) const {
  const MatrixView<float> flat = parameters_.Gradients();
  const MatrixView<float> all(*flat.device(), flat.data(), flat.rows() * flat.cols() / scales_.cols(), scales_.cols());
  const Domain by_parameter = Over(all).BySegment(spans_.data(), spans_.size());
  SumColumns("MaxChange.norms", by_parameter, AccumulateSquaresOp{}, Into(scales_), In(all));
  ForEachRow(
      "MaxChange.scales", scales_, {.passes = 2, .flops = 1},
      ScaleProgram{options_.schedule, options_.max_change, parameters_.clock(), scalings_.data(), scales_, loss});
  Map("MaxChange", by_parameter, ScaleOp{}, InOut(all), PerSegment(scales_));
}

}  // namespace senone
