#include "src/training/training-loop.h"

#include <fmt/core.h>

#include <csignal>

#include "cudamatrix/error.h"
#include "src/inference/corpus-batches.h"
#include "src/training/batch-prefetcher.h"
#include "src/training/choices.h"
#include "src/training/memory-budget.h"

namespace senone {
namespace {

void TakeStep(BatchPrefetcher& batches, Trainer& trainer) {
  for (bool first = true, done = false; !done; first = false) {
    const BatchPrefetcher::Part part = batches.Next();
    if (first) trainer.BeginStep(part.share);
    trainer.Load(part.batch);
    done = part.ends_step;
    done ? trainer.Step() : trainer.Accumulate();
  }
}

void CopyFirstRanksState(const Ranks& ranks, Trainer& trainer) {
  for (const auto& [name, view] : trainer.State().AsBytes()) {
    std::vector<char> bytes = CopyToHost(view);
    ranks.Broadcast(std::span(bytes));
    CopyFromHost(bytes, view);
  }
  trainer.Resume();
}

/// Whether any rank has had a signal. If so, all have it afterwards.
bool AgreeToStop(const Ranks& ranks) {
  const auto signal = static_cast<int>(ranks.Max(StopSignals::Received()));
  if (signal != 0 && StopSignals::Received() == 0) std::raise(signal);
  return signal != 0;
}

}  // namespace

TrainingLoop::TrainingLoop(const TrainingRun& run, const Network& network, const TrainingSettings& settings,
                           std::optional<int64_t> chunk_frames)
    : run_(run),
      source_(network, run.data.front_end, run.data.store, run.data.training.examples,
              {.batch = run.data.front_end.FramesIn(settings.batch_seconds),
               .chunk = chunk_frames,
               .phase_in_epochs = PhaseInEpochs(settings.epochs)}),
      seed_(run.data.request.seed),
      settings_(settings),
      epoch_steps_(settings.epochs),
      fewest_part_rows_(chunk_frames ? TrainingSettings::kFewestChunks * RowsInBatch(network, *chunk_frames) : 1) {
  const Dealer dealer = DealerFor(source_.front_end().FramesIn(settings.part_seconds));
  ForEachBatch([&](int epoch, const Draws& batch) {
    ++epoch_steps_[epoch];
    ++total_steps_;
    for (const Draw& draw : batch) total_frames_ += draw.features.frames;
    Include(dealer, batch, largest_parts_[dealer.part_rows]);
  });
}

void TrainingLoop::ForEachBatch(const std::function<void(int epoch, const Draws&)>& visit) const {
  for (int epoch = 0; epoch < settings_.epochs; ++epoch) {
    const Epoch batches = source_.Shuffled(seed_, epoch);
    for (size_t step = 0; step < batches.size(); ++step) visit(epoch, batches[step]);
  }
}

void TrainingLoop::Include(const Dealer& dealer, const Draws& batch, BatchShape& shape) const {
  for (const Draws& part : dealer.Deal(batch).parts) shape = shape.Union(source_.ShapeOf(part));
}

const BatchShape& TrainingLoop::LargestPart(int64_t part_rows) const {
  const auto [entry, is_new] = largest_parts_.try_emplace(part_rows);
  BatchShape& shape = entry->second;
  if (is_new) ForEachBatch([&](int /*epoch*/, const Draws& batch) { Include(DealerFor(part_rows), batch, shape); });
  return shape;
}

int64_t TrainingLoop::ValidationRows(int64_t part_rows) const {
  return std::min(part_rows, InferenceBatchRows(run_.device, source_.front_end()));
}

int64_t TrainingLoop::PartRowsThatFit(int64_t part_rows, const Trainer& trainer, const Validator* validator) const {
  const auto cost_of = [&](int64_t rows) {
    const BatchShape& shape = LargestPart(rows);
    const int64_t planned = trainer.BytesFor(shape, /*accumulates=*/!DealerFor(rows).Fits()) +
                            (validator != nullptr ? validator->BytesFor(ValidationRows(rows)) : 0);
    return PartCost{shape.rows, planned};
  };
  const int64_t own = FitParts(run_.device, run_.data.request.max_memory, part_rows, fewest_part_rows_, cost_of);
  return -run_.ranks.Max(-own);
}

Dealer TrainingLoop::DealerFor(int64_t part_rows) const {
  return {source_.network(), source_.front_end().FramesIn(settings_.batch_seconds), part_rows, run_.ranks.index(),
          run_.ranks.count()};
}

std::optional<RunIdentity> TrainingLoop::Identify(const Model& model) const {
  const TrainingRequest& request = run_.data.request;
  const auto has_finished = [&](const RunIdentity& identity) {
    return run_.ranks.Max(run_.folder != nullptr && run_.folder->HasFinished(identity) ? 1 : 0) == 1;
  };
  RunIdentity identity(request);
  identity.AddData(run_.data, model);
  // Such a run has replaced the model that it started from, and with it the grounds of its choices.
  const bool replaced_its_start = request.StartsFromModelInOut() && has_finished(identity);
  identity.AddChoices(run_.data, settings_, model, total_steps_);
  if (const std::string differences = identity.DifferencesFrom(run_.ranks.Broadcast(identity.ToJson()));
      !differences.empty())
    throw Error("its run is not the first rank's: " + differences);
  if (!replaced_its_start && !has_finished(identity)) return identity;
  fmt::print(stderr, "this run has finished already, and its model is {}; --restart trains again\n",
             (request.out / Model::kFileName).string());
  return std::nullopt;
}

void TrainingLoop::Run(const Model& model, Parameters& parameters, const Head& head, const Loss& loss,
                       Validator* validator) const {
  const Ranks& ranks = run_.ranks;
  OptimizerOptions optimizer = settings_.Optimizer(total_steps_);
  optimizer.rate_factor = {head.first, head.count, settings_.head_rate_factor};
  ReportSchedule(settings_, optimizer, run_.report);
  const std::optional<RunIdentity> identity = Identify(model);
  if (!identity) return;

  const std::unique_ptr<Collective> collective = ranks.NewCollective(run_.device);
  Trainer trainer(source_.network(), parameters, loss, optimizer);
  if (collective) {
    trainer.Join(*collective, ranks.IsLast());
    run_.report.Choose("ranks", fmt::format("{}, which share each step through {}", ranks.count(),
                                            run_.device.properties().is_gpu ? "NCCL" : "MPI"));
  }
  const double step_seconds = source_.front_end().SecondsIn(total_frames_) / static_cast<double>(total_steps_);
  const int64_t asked_rows = source_.front_end().FramesIn(settings_.part_seconds);
  int64_t part_rows = asked_rows;
  if (!ranks.IsFirst()) validator = nullptr;
  const Validate validate = [&] { return validator->Measure(ValidationRows(part_rows)); };
  Monitor monitor(trainer, optimizer.schedule, settings_.epochs, step_seconds,
                  validator != nullptr ? validate : nullptr, run_.report);
  std::optional<Supervisor> supervisor;
  if (ranks.IsFirst()) supervisor.emplace(run_, *identity, model, parameters, trainer, monitor, part_rows).Resume();
  if (ranks.count() > 1) CopyFirstRanksState(ranks, trainer);
  part_rows = PartRowsThatFit(ranks.Max(ranks.IsFirst() ? part_rows : 0), trainer, validator);
  if (part_rows < asked_rows && !DealerFor(part_rows).Fits())
    run_.report.Choose("memory",
                       fmt::format("is enough for parts of about {:.3g} s", source_.front_end().SecondsIn(part_rows)));
  trainer.Reserve(LargestPart(part_rows));

  run_.held_signals.emplace();
  const bool finished = TakeSteps(trainer, loss, DealerFor(part_rows), supervisor ? &*supervisor : nullptr);
  if (supervisor && finished) supervisor->Finish(optimizer.averaged_steps > 0);
}

bool TrainingLoop::TakeSteps(Trainer& trainer, const Loss& loss, const Dealer& dealer, Supervisor* supervisor) const {
  const int epochs = settings_.epochs;
  DataPosition at{0, trainer.steps()};
  while (at.epoch < epochs && at.step >= epoch_steps_[at.epoch]) at.step -= epoch_steps_[at.epoch++];
  BatchPrefetcher batches(source_, dealer, loss, run_.device, settings_.masks, seed_, at);
  for (; at.epoch < epochs; at = {at.epoch + 1, 0}) {
    const int64_t steps = epoch_steps_[at.epoch];
    const bool validates = (at.epoch + 1) % CeilDiv(epochs, settings_.most_validations) == 0 || at.epoch + 1 == epochs;
    while (at.step++ < steps) {
      if (AgreeToStop(run_.ranks)) {
        // At once, since the batches that are under way may still wait for their features.
        if (supervisor != nullptr) supervisor->Stop();
        return false;
      }
      TakeStep(batches, trainer);
      if (supervisor == nullptr) continue;
      supervisor->AfterStep(at.epoch + static_cast<double>(at.step) / static_cast<double>(steps),
                            validates && at.step == steps);
    }
  }
  return true;
}

}  // namespace senone
