#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "src/training/batch-source.h"
#include "src/training/settings.h"

namespace senone {

/// All epochs of a run. It looks at their batches first, to fix the schedule and the arena before the first step.
class TrainingLoop {
 public:
  /// The arguments must outlive it.
  TrainingLoop(const BatchSource& source, const TrainingRequest& request, const TrainingSettings& settings);

  int64_t TotalSteps() const { return total_steps_; }
  /// Reports on standard error, where what `validate` gives follows the loss. Throws if the loss stops being finite.
  void Run(Parameters& parameters, const Loss& loss, const std::function<std::string()>& validate) const;

 private:
  const BatchSource& source_;
  const TrainingRequest& request_;
  const TrainingSettings& settings_;
  std::vector<int64_t> epoch_steps_;
  int64_t total_steps_ = 0;
  int64_t total_frames_ = 0;
  BatchShape largest_;
};

/// Throws unless `value`, such as the "loss", is finite.
void CheckNotDiverged(std::string_view name, double value);

}  // namespace senone
