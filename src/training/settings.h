#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "nnet/optimizers/optimizer.h"
#include "src/corpus/skip-log.h"
#include "src/features/spec-augment.h"
#include "src/tokens/token-kind.h"

namespace senone {

/// What the user asked for. Whatever is left open is chosen from the data.
struct TrainingRequest {
  std::filesystem::path data;
  std::filesystem::path out;
  std::optional<std::filesystem::path> valid;
  double valid_share = 0.05;
  double max_skipped_share = SkipLog::kDefaultMaxShare;
  std::optional<std::string> model;
  std::optional<TokenKind> tokens;
  std::optional<int> epochs;
  std::optional<double> batch_seconds;
  OptimizerOptions::Kind optimizer = OptimizerOptions::Kind::kAdamW;
  std::optional<float> learning_rate;
  std::optional<float> weight_decay;
  /// Each utterance is also played this much slower and faster; 0 for neither.
  std::optional<double> speed_change;
  SpecAugmentOptions augmentation;
  std::optional<bool> subtract_utterance_mean;
  uint32_t seed = 1;
};

/// The request's choices that depend on the amount of training speech.
struct TrainingSettings {
  TrainingSettings(const TrainingRequest& request, double hours, size_t utterances);

  /// The optimiser, with a schedule that spans `steps`.
  OptimizerOptions Optimizer(int64_t steps) const;

  std::string model;
  int epochs;
  double batch_seconds;
  OptimizerOptions::Kind optimizer;
  bool subtract_utterance_mean;
  float learning_rate;
  float weight_decay;
};

/// The speeds besides 1. They are needed before the audio is read, so the default goes by the number of utterances.
std::vector<double> OtherSpeeds(const TrainingRequest& request, size_t utterances);

}  // namespace senone
