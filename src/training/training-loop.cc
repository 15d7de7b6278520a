#include "src/training/training-loop.h"

#include <fmt/core.h>

#include <cmath>

#include "cudamatrix/error.h"
#include "nnet/trainer.h"
#include "src/training/batch-prefetcher.h"
#include "src/training/progress.h"

namespace senone {
namespace {

/// A report waits for the device, so a run of many short epochs makes only this many.
constexpr int kMostReports = 20;

/// The loss per label since the last call. Throws if it is not finite.
class LossWindow {
 public:
  std::optional<double> Advance(const LossTotals& totals) {
    CheckNotDiverged("loss", totals.loss);
    const LossTotals recent = totals - std::exchange(seen_, totals);
    return recent.labels > 0 ? std::optional(recent.PerLabel()) : std::nullopt;
  }

 private:
  LossTotals seen_;
};

}  // namespace

void CheckNotDiverged(std::string_view name, double value) {
  if (!std::isfinite(value))
    throw Error(fmt::format("training diverged: the {} is no longer finite; try a lower --learning-rate", name));
}

TrainingLoop::TrainingLoop(const BatchSource& source, const TrainingRequest& request, const TrainingSettings& settings)
    : source_(source), request_(request), settings_(settings) {
  for (int epoch = 0; epoch < settings.epochs; ++epoch) {
    const std::vector<Draws> batches = source.Shuffled(request.seed, epoch);
    total_steps_ += epoch_steps_.emplace_back(std::ssize(batches));
    for (const Draws& draws : batches) {
      largest_ = largest_.Union(source.ShapeOf(draws));
      for (const Draw& draw : draws) total_frames_ += draw.features.frames;
    }
  }
}

void TrainingLoop::Run(Parameters& parameters, const Loss& loss, const std::function<std::string()>& validate) const {
  const int epochs = settings_.epochs;
  const OptimizerOptions optimizer = settings_.Optimizer(total_steps_);
  PrintChoice("schedule",
              fmt::format("{} epochs, {} steps of {} s of audio", epochs, total_steps_, settings_.batch_seconds));
  PrintChoice("optimiser",
              fmt::format("{}, rate {} after {} steps of warm-up, cosine decay, weight decay {}",
                          optimizer.kind == OptimizerOptions::Kind::kSgd ? "SGD with momentum" : "AdamW",
                          optimizer.schedule.peak, optimizer.schedule.warmup_steps, optimizer.weight_decay));

  Trainer trainer(source_.network(), parameters, loss, optimizer);
  trainer.Reserve(largest_);
  BatchPrefetcher batches(source_, loss, parameters.device(), settings_.masks, request_.seed);
  Progress progress(total_steps_);
  LossWindow since_shown;
  LossWindow since_report;
  const double step_seconds = source_.front_end().SecondsIn(total_frames_) / static_cast<double>(total_steps_);
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    for (int64_t step = 0; step < epoch_steps_[epoch - 1]; ++step) {
      trainer.Load(batches.Next());
      trainer.Step();
      progress.CountStep(step_seconds);
      if (!progress.Due()) continue;
      if (const auto recent = since_shown.Advance(trainer.EarlierTotals())) progress.Show(*recent);
    }
    if (epoch % CeilDiv(epochs, kMostReports) != 0 && epoch != epochs) continue;
    const double recent = since_report.Advance(trainer.Totals()).value();
    progress.Log(fmt::format("epoch {}/{}  loss {:.3f}{}", epoch, epochs, recent, validate()));
  }
  fmt::print(stderr, "trained in {}\n", FormatDuration(progress.ElapsedSeconds()));
}

}  // namespace senone
