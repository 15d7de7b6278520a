#pragma once

#include <map>
#include <optional>
#include <vector>

#include "src/training/dealer.h"
#include "src/training/supervisor.h"
#include "src/training/validator.h"

namespace senone {

/// All epochs of a run. It looks at their batches first, to fix the schedule and the arena before the first step.
class TrainingLoop {
 public:
  /// The arguments must outlive it. The network takes the data's features.
  TrainingLoop(const TrainingRun& run, const Network& network, const TrainingSettings& settings,
               std::optional<int64_t> chunk_frames = {});

  int64_t TotalSteps() const { return total_steps_; }
  /// Takes the steps that are left, and writes `model` with the first of `parameters` for its weights. If a signal
  /// comes, it writes a checkpoint instead. `validator` may be null.
  void Run(const Model& model, Parameters& parameters, const Head& head, const Loss& loss, Validator* validator) const;

 private:
  /// Nothing if the folder's model is already this run's.
  std::optional<RunIdentity> Identify(const Model& model) const;
  Dealer DealerFor(int64_t part_rows) const;
  void ForEachBatch(const std::function<void(int epoch, const Draws&)>& visit) const;
  /// Makes `shape` large enough for this rank's parts of the batch.
  void Include(const Dealer& dealer, const Draws& batch, BatchShape& shape) const;
  const BatchShape& LargestPart(int64_t part_rows) const;
  int64_t ValidationRows(int64_t part_rows) const;
  /// The same on all ranks.
  int64_t PartRowsThatFit(int64_t part_rows, const Trainer& trainer, const Validator* validator) const;
  /// False if a signal stopped it. `supervisor` is null but on the first rank.
  bool TakeSteps(Trainer& trainer, const Loss& loss, const Dealer& dealer, Supervisor* supervisor) const;

  const TrainingRun& run_;
  BatchSource source_;
  uint32_t seed_;
  const TrainingSettings& settings_;
  std::vector<int64_t> epoch_steps_;
  int64_t total_steps_ = 0;
  int64_t total_frames_ = 0;
  int64_t fewest_part_rows_;
  /// By the rows of a part. Each takes a pass over all epochs.
  mutable std::map<int64_t, BatchShape> largest_parts_;
};

}  // namespace senone
