#pragma once

#include <functional>

#include "bin/kaldi/common/kaldi-device-options.h"
#include "src/nnet1/training/trainers.h"

namespace senone {

/// All but --randomize.
void AddShufflerOptions(KaldiOptions& options, ShufflerOptions& shuffler);

/// The options and arguments that the nnet-train tools share. A tool adds its own options, and then calls Run.
class TrainerOptions {
 public:
  static constexpr std::string_view kArguments = "FEATURES-RSPECIFIER TARGETS-RSPECIFIER MODEL-IN [MODEL-OUT]";

  explicit TrainerOptions(KaldiOptions& options);

  /// Parses the command line, completes `request` and calls `train`. Gives the exit status.
  int Run(const DeviceOptions::Work& train);

  EpochRequest request;
  /// Only frame shuffling heeds it.
  bool randomize = true;

 private:
  KaldiOptions& options_;
  KaldiDeviceOptions device_;
  bool cross_validate_ = false;
};

}  // namespace senone
