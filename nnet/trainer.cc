#include "nnet/trainer.h"

#include <algorithm>
#include <memory>
#include <set>

#include "cudamatrix/error.h"

namespace senone {
namespace {

/// Weights drift from the constraint slowly, so it need not follow every step.
constexpr int64_t kStepsPerConstraint = 4;
/// Neighbouring steps' weights are alike, so the average takes only about this many samples.
constexpr int64_t kAveragedSamples = 32;

/// Weight decay would wear away a weight that no gradient reaches.
void CheckRestIsFrozen(const Network& network, const std::vector<ParameterSpec>& specs) {
  std::set<int> used;
  for (const Node& node : network.nodes()) used.insert(node.parameters.begin(), node.parameters.end());
  for (int i = 0; i < std::ssize(specs); ++i) {
    if (Learns(specs[i]) && !used.contains(i))
      throw Error("'" + specs[i].name + "' is outside the part of the network that is trained, but is not frozen");
  }
}

}  // namespace

Trainer::Trainer(const Network& network, Parameters& parameters, const Loss& loss, const OptimizerOptions& options)
    : Trainer(network, parameters, loss, {.training = true}, {}) {
  CheckRestIsFrozen(network, parameters.specs());
  Optimizer& optimizer = optimizer_.emplace(parameters, options, engine_.totals().data());
  update_.finish = [&](const Engine&) { optimizer.Update(); };
  if (options.AllowsEarlyUpdates())
    update_.early = [&](const Engine&, size_t index, const PendingProduct& gradient) {
      optimizer.UpdateEarly(index, gradient);
    };
  if (options.kind == OptimizerOptions::Kind::kNaturalGradient) natural_gradient_.emplace(network, parameters, options);
  averaged_steps_ = options.averaged_steps;
  total_steps_ = options.schedule.total_steps;
  if (averaged_steps_ > 0) average_.emplace(parameters);
}

Trainer::Trainer(const Network& network, Parameters& parameters, const Loss& loss, const PlanOptions& plan,
                 Update update)
    : device_(parameters.device()),
      parameters_(parameters),
      engine_(network, parameters, &loss, plan),
      update_(std::move(update)),
      constraint_(parameters),
      constrain_(device_,
                 [this] {
                   const ProfileScope scope(device_, "constraint");
                   constraint_.Apply(optimizer_ ? &optimizer_->totals().data()->skipped_in_a_row : nullptr);
                 }),
      sent_totals_(device_) {}

void Trainer::Join(Collective& collective, bool is_last_rank, int64_t bucket_values) {
  exchange_.emplace(parameters_, engine_.totals(), collective, is_last_rank, bucket_values);
  update_.early = nullptr;
}

void Trainer::BeginStep(const StepShare& share) {
  if (exchange_) exchange_->BeginStep(share);
}

int64_t Trainer::BytesFor(const BatchShape& shape, bool accumulates) const {
  return engine_.BytesFor(shape) + (accumulates ? TensorView(parameters_.Gradients()).Bytes() : 0);
}

void Trainer::Reserve(const BatchShape& shape) {
  if (engine_.Reserve(shape)) graphs_.clear();
}

void Trainer::Load(const Batch& batch) {
  Reserve(batch.shape());
  engine_.Load(batch);
  loaded_ = batch.shape();
}

MatrixView<float> Trainer::LoadWithoutFeatures(const Batch& batch) {
  Reserve(batch.shape());
  engine_.LoadWithoutFeatures(batch);
  loaded_ = batch.shape();
  return engine_.Features();
}

void Trainer::RunBatch(Part part, const Engine::BackwardObserver& observe) {
  Engine::EarlyUpdate early;
  if (part == Part::kWhole && update_.early) early = std::bind_front(update_.early, std::cref(engine_));
  // Otherwise the gradients are not final yet, or the factors' sums would come between the buckets.
  const bool sends_early = exchange_ && part == Part::kWhole && !observe;
  engine_.Run(observe, early,
              sends_early ? std::bind_front(&GradientExchange::Offer, &*exchange_) : Engine::GradientObserver());
  const ProfileScope scope(device_, "optimiser");
  if (part == Part::kEarlier) return accumulator_->Keep(engine_.LabelCount());
  if (part == Part::kLast) accumulator_->Finish(engine_.LabelCount());
  if (exchange_) exchange_->Finish();
  if (natural_gradient_) natural_gradient_->Precondition(engine_.totals().data());
  if (update_.finish) update_.finish(engine_);
}

void Trainer::ReplayBatch(Part part) {
  graphs_.try_emplace({loaded_, part}, device_, [this, part] { RunBatch(part, nullptr); }).first->second.Run();
}

void Trainer::Accumulate() {
  if (!accumulator_) accumulator_ = std::make_unique<GradientAccumulator>(parameters_);
  ReplayBatch(Part::kEarlier);
  has_accumulated_ = true;
}

void Trainer::Step() {
  const Part part = std::exchange(has_accumulated_, false) ? Part::kLast : Part::kWhole;
  const FisherFactor::Agree agree =
      exchange_ ? std::bind_front(&GradientExchange::TakeFromLastRank, &*exchange_) : FisherFactor::Agree();
  const Engine::BackwardObserver observe = natural_gradient_ ? natural_gradient_->BeginStep(agree) : nullptr;
  observe ? RunBatch(part, observe) : ReplayBatch(part);
  if (observe) natural_gradient_.value().EndObservedStep(optimizer_.value().totals());
  if (++steps_ % kStepsPerConstraint == 0 && update_.finish && !constraint_.Empty()) constrain_.Run();
  SampleWeightsIfDue();
}

void Trainer::SampleWeightsIfDue() {
  const int64_t steps_left = total_steps_ - steps_;
  const int64_t interval = std::max<int64_t>(averaged_steps_ / kAveragedSamples, 1);
  if (!average_ || steps_left >= averaged_steps_ || steps_left % interval != 0) return;
  const ProfileScope scope(device_, "optimiser");
  average_->Sample();
}

void Trainer::UseAverage() {
  if (average_) average_->Apply();
}

TrainingState Trainer::State() {
  device_.Synchronize();
  TrainingState state;
  for (size_t i = 0; i < parameters_.specs().size(); ++i)
    state.numbers["weights/" + parameters_.specs()[i].name] = parameters_[i].value;
  state.AddBytes("clock", VectorView(device_, parameters_.clock(), 1));
  state.AddHostValue("steps", steps_);
  optimizer_.value().AddTo(state);
  if (natural_gradient_) natural_gradient_->AddTo(state);
  if (average_) average_->AddTo(state);
  return state;
}

void Trainer::Resume() {
  for (size_t i = 0; i < parameters_.specs().size(); ++i) UpdateRoundedCopy(parameters_[i]);
  optimizer_.value().KeepStatistics();
  SendTotals();
}

void Trainer::SendTotals() {
  optimizer_ ? sent_totals_.Start(optimizer_->totals()) : sent_totals_.Start<LossTotals>(engine_.totals());
}

StepTotals Trainer::Totals() const {
  StepTotals totals = optimizer_ ? CopyToHost(optimizer_->totals()).front() : StepTotals{};
  const LossTotals not_taken_over = CopyToHost(engine_.totals()).front();
  totals.loss += not_taken_over.loss;
  totals.labels += not_taken_over.labels;
  return totals;
}

StepTotals Trainer::EarlierTotals() {
  const StepTotals earlier = sent_totals_.Await();
  SendTotals();
  return earlier;
}

}  // namespace senone
