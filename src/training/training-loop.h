#pragma once

#include <optional>
#include <vector>

#include "src/training/dealer.h"
#include "src/training/supervisor.h"

namespace senone {

/// All epochs of a run. It looks at their batches first, to fix the schedule and the arena before the first step.
class TrainingLoop {
 public:
  /// The arguments must outlive it. The network takes the data's features.
  TrainingLoop(const TrainingRun& run, const Network& network, const TrainingSettings& settings,
               std::optional<int64_t> chunk_frames = {});

  int64_t TotalSteps() const { return total_steps_; }
  /// Takes the steps that are left, and writes `model` with the first of `parameters` for its weights. If a signal
  /// comes, it writes a checkpoint instead.
  void Run(const Model& model, Parameters& parameters, const Head& head, const Loss& loss,
           const Validate& validate) const;

 private:
  /// Nothing if the folder's model is already this run's.
  std::optional<RunIdentity> Identify(const Model& model) const;
  Dealer DealerFor(int64_t part_rows) const;
  /// False if a signal stopped it. `supervisor` is null but on the first rank.
  bool TakeSteps(Trainer& trainer, const Loss& loss, const Dealer& dealer, Supervisor* supervisor) const;

  const TrainingRun& run_;
  BatchSource source_;
  uint32_t seed_;
  const TrainingSettings& settings_;
  std::vector<int64_t> epoch_steps_;
  int64_t total_steps_ = 0;
  int64_t total_frames_ = 0;
  /// With the settings' parts.
  BatchShape largest_;
};

}  // namespace senone
