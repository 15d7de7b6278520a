#include "nnet/trainer.h"

#include <memory>

namespace senone {
namespace {

/// Weights drift from the constraint slowly, so it need not follow every step.
constexpr int64_t kStepsPerConstraint = 4;

}  // namespace

Trainer::Trainer(const Network& network, Parameters& parameters, const Loss& loss, const OptimizerOptions& options)
    : Trainer(network, parameters, loss, {.training = true},
              [optimizer = std::make_shared<Optimizer>(parameters, options)](const Engine&) { optimizer->Update(); }) {}

Trainer::Trainer(const Network& network, Parameters& parameters, const Loss& loss, const PlanOptions& plan,
                 Update update)
    : device_(parameters.device()),
      engine_(network, parameters, &loss, plan),
      update_(std::move(update)),
      constraint_(parameters),
      constrain_(device_,
                 [this] {
                   const ProfileScope scope(device_, "constraint");
                   constraint_.Apply();
                 }),
      sent_totals_(device_.StagingMemory().Allocate(sizeof(LossTotals))),
      totals_sent_(device_.NewEvent()) {
  std::construct_at(reinterpret_cast<LossTotals*>(sent_totals_.get()));
}

void Trainer::Reserve(const BatchShape& shape) {
  if (engine_.Reserve(shape)) step_by_shape_.clear();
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

void Trainer::Step() {
  const auto step = [this] {
    engine_.Run();
    const ProfileScope scope(device_, "optimiser");
    if (update_) update_(engine_);
  };
  step_by_shape_.try_emplace(loaded_, device_, step).first->second.Run();
  if (++steps_ % kStepsPerConstraint == 0 && update_ && !constraint_.Empty()) constrain_.Run();
}

LossTotals Trainer::Totals() const { return CopyToHost(engine_.totals()).front(); }

LossTotals Trainer::EarlierTotals() {
  const VectorView sent(Device::Cpu(), reinterpret_cast<LossTotals*>(sent_totals_.get()), 1);
  totals_sent_->Wait();
  const LossTotals earlier = *sent.data();
  Copy(engine_.totals(), sent, CopyMode::kQueued);
  totals_sent_->Record();
  return earlier;
}

}  // namespace senone
