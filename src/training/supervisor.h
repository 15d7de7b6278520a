#pragma once

#include <optional>

#include "src/training/last-good-model.h"
#include "src/training/monitor.h"
#include "src/training/training-run.h"

namespace senone {

/// The first rank's work between steps: progress, validation, checkpoints and, at the end, the model.
class Supervisor {
 public:
  /// The arguments must outlive it. `part_rows` is kept in checkpoints too.
  Supervisor(const TrainingRun& run, const RunIdentity& identity, const Model& model, const Parameters& trained,
             Trainer& trainer, Monitor& monitor, int64_t& part_rows);

  /// Goes on from the folder's checkpoint, if it has one, and starts the report.
  void Resume();
  /// These three throw if training has diverged, once they have written the last good model.
  void AfterStep(double epoch, bool ends_in_validation);
  void Stop();
  void Finish(bool averaged);

 private:
  /// Without the last good weights.
  TrainingState State();
  void WriteCheckpoint();
  void KeepingLastGood(const std::function<void()>& work) const;

  const TrainingRun& run_;
  const RunIdentity& identity_;
  Trainer& trainer_;
  Monitor& monitor_;
  int64_t& part_rows_;
  LastGoodModel good_;
  double saved_at_ = 0;
};

}  // namespace senone
