#pragma once

#include <optional>

#include "cudamatrix/device.h"
#include "src/cluster/ranks.h"
#include "src/reports/run-report.h"
#include "src/training/run-folder.h"
#include "src/training/training-data.h"

namespace senone {

/// What each task's trainer works with. Each ends in a TrainingLoop.
struct TrainingRun {
  TrainingData& data;
  Device& device;
  ElementType precision;
  const Ranks& ranks;
  /// Null but on the first rank, which alone writes files.
  RunFolder* folder;
  RunReport& report;
  /// From the first step on, so that a signal waits for a checkpoint.
  std::optional<StopSignals>& held_signals;
};

}  // namespace senone
