#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "nnet/optimizers/optimizer.h"
#include "src/augmentation/corruption.h"
#include "src/augmentation/spec-augment.h"
#include "src/corpus/corpus.h"
#include "src/corpus/skip-log.h"
#include "src/model/model.h"
#include "src/tokens/token-kind.h"

namespace senone {

/// Whose mean the features lose.
enum class Centring : uint8_t { kCorpus, kUtterance, kSliding };

/// What only a speaker model is asked for.
struct SpeakerRequest {
  /// Else the loss is a plain softmax.
  bool angular_margin = true;
  std::optional<float> margin;
  float margin_scale = 30;
  /// The share of the steps over which the margin rises from zero.
  double margin_warmup = 0.3;
  std::optional<double> chunk_seconds;
  bool speech_only = true;

  bool operator==(const SpeakerRequest&) const = default;
};

/// What the user asked for. Whatever is left open is chosen from the data.
struct TrainingRequest {
  Task task = Task::kAsr;
  std::filesystem::path data;
  std::filesystem::path out;
  /// Which of a data directory's forms to learn from.
  std::optional<InputKind> input;
  /// A hybrid model's: the table of frame labels, and how many classes they have.
  std::optional<std::string> targets;
  std::optional<int32_t> classes;
  std::optional<std::filesystem::path> valid;
  double valid_share = 0.05;
  double max_skipped_share = SkipLog::kDefaultMaxShare;
  std::optional<std::string> model;
  std::optional<TokenKind> tokens;
  SpeakerRequest speaker;
  std::optional<int> epochs;
  std::optional<double> batch_seconds;
  OptimizerOptions::Kind optimizer = OptimizerOptions::Kind::kAdamW;
  std::optional<float> learning_rate;
  std::optional<float> weight_decay;
  /// Each utterance is also played slower and faster, in `speed_steps` steps of this size; 0 for neither.
  std::optional<double> speed_change;
  std::optional<int> speed_steps;
  SpecAugmentOptions masks;
  /// In place of the width in `masks`, which is otherwise scaled to the features.
  std::optional<int> frequency_mask_bins;
  CorruptionOptions corruption;
  std::optional<Centring> centring;
  uint32_t seed = 1;

  bool ChangesSpeed() const { return speed_change ? *speed_change > 0 : speed_steps.has_value(); }
};

/// The request's choices that depend on the amount of training speech.
struct TrainingSettings {
  TrainingSettings(const TrainingRequest& request, double hours, size_t utterances,
                   int64_t dim = FbankOptions{}.num_bins);

  /// The optimiser, with a schedule that spans `steps`.
  OptimizerOptions Optimizer(int64_t steps) const;

  std::string model;
  int epochs;
  double batch_seconds;
  OptimizerOptions::Kind optimizer;
  bool subtract_utterance_mean;
  float learning_rate;
  float weight_decay;
  /// These two are for speaker models.
  double chunk_seconds;
  float margin;
  SpecAugmentOptions masks;
};

// These are needed before the audio is read, so their defaults cannot go by its length.

/// 1 comes first.
std::vector<double> Speeds(const TrainingRequest& request, const Corpus& corpus);
/// Without its normalisation. Throws if the request needs audio and the corpus has stored features.
FrontEnd FrontEndFor(const TrainingRequest& request, const Corpus& corpus);

}  // namespace senone
