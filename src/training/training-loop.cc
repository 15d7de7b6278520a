#include "src/training/training-loop.h"

#include <fmt/core.h>

#include <cmath>

#include "cudamatrix/error.h"
#include "nnet/losses/ctc.h"
#include "nnet/trainer.h"
#include "src/decoding/greedy-decoder.h"
#include "src/scoring/word-edits.h"
#include "src/training/batch-prefetcher.h"
#include "src/training/progress.h"

namespace senone {
namespace {

/// A report waits for the device, so a run of many short epochs makes only this many.
constexpr int kMostReports = 20;

void CheckNotDiverged(std::string_view name, double loss) {
  if (!std::isfinite(loss))
    throw Error(fmt::format("training diverged: the {} is no longer finite; try a lower --learning-rate", name));
}

/// What the batches of all epochs will come to. The schedule and the arena are fixed from it before the first step.
struct Forecast {
  Forecast(const BatchSource& source, uint32_t seed, int epochs) {
    for (int epoch = 0; epoch < epochs; ++epoch) {
      const std::vector<Draws> batches = source.Shuffled(seed, epoch);
      total_steps += steps.emplace_back(std::ssize(batches));
      for (const Draws& draws : batches) largest = largest.Union(source.ShapeOf(draws));
    }
  }

  std::vector<int64_t> steps;
  int64_t total_steps = 0;
  BatchShape largest;
};

class Validator {
 public:
  Validator(Model& model, const Loss& loss, const FeatureStore& store, std::span<const Example> examples)
      : source_(model, store, examples, GreedyDecoder::kBatchRows),
        decoder_(model, &loss),
        batch_(model.network, &loss, model.parameters.device()) {}

  /// The loss and the word error rate, as text. Throws if the loss is not finite.
  std::string Measure() {
    const LossTotals before = decoder_.Totals();
    WordEdits edits;
    for (const Draws& draws : source_.InOrder()) {
      source_.Fill(draws, nullptr, batch_);
      const std::vector<std::string> transcripts = decoder_.Decode(batch_);
      for (size_t i = 0; i < draws.size(); ++i)
        edits += CountWordEdits(*draws[i].example->utterance->transcript, transcripts[i]);
    }
    const LossTotals totals = decoder_.Totals() - before;
    CheckNotDiverged("validation loss", totals.loss);
    return fmt::format("  valid loss {:.3f}  valid WER {:.2f}%", totals.PerLabel(), edits.ErrorPercent());
  }

 private:
  BatchSource source_;
  GreedyDecoder decoder_;
  Batch batch_;
};

/// The loss per token since the last call. Throws if it is not finite.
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

void RunTrainingLoop(Model& model, const FeatureStore& store, std::span<const Example> training,
                     std::span<const Example> validation, const TrainingRequest& request,
                     const TrainingSettings& settings) {
  const auto batch_rows =
      static_cast<int64_t>(std::ceil(1000 * settings.batch_seconds / model.front_end.fbank.Options().frame_shift_ms));
  const BatchSource source(model, store, training, batch_rows);
  const Forecast forecast(source, request.seed, settings.epochs);
  const OptimizerOptions optimizer = settings.Optimizer(forecast.total_steps);
  fmt::print(stderr, "schedule:     {} epochs, {} steps of {} s of audio\n", settings.epochs, forecast.total_steps,
             settings.batch_seconds);
  fmt::print(stderr, "optimiser:    {}, rate {} after {} steps of warm-up, cosine decay, weight decay {}\n",
             optimizer.kind == OptimizerOptions::Kind::kSgd ? "SGD with momentum" : "AdamW", optimizer.schedule.peak,
             optimizer.schedule.warmup_steps, optimizer.weight_decay);

  const Ctc ctc;
  Trainer trainer(model.network, model.parameters, ctc, optimizer);
  trainer.Reserve(forecast.largest);
  Validator validator(model, ctc, store, validation);
  BatchPrefetcher batches(model, ctc, source, request.augmentation, request.seed);
  Progress progress(forecast.total_steps);
  LossWindow since_shown;
  LossWindow since_report;
  const double epoch_seconds = TotalSeconds(training);
  for (int epoch = 1; epoch <= settings.epochs; ++epoch) {
    const int64_t steps = forecast.steps[epoch - 1];
    for (int64_t step = 0; step < steps; ++step) {
      trainer.Load(batches.Next());
      trainer.Step();
      progress.CountStep(epoch_seconds / static_cast<double>(steps));
      if (!progress.Due()) continue;
      if (const auto loss = since_shown.Advance(trainer.EarlierTotals())) progress.Show(*loss);
    }
    if (epoch % CeilDiv(settings.epochs, kMostReports) != 0 && epoch != settings.epochs) continue;
    const double loss = since_report.Advance(trainer.Totals()).value();
    progress.Log(fmt::format("epoch {}/{}  loss {:.3f}{}", epoch, settings.epochs, loss,
                             validation.empty() ? "" : validator.Measure()));
  }
  fmt::print(stderr, "trained in {}\n", FormatDuration(progress.ElapsedSeconds()));
}

}  // namespace senone
