#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "nnet/optimizers/optimizer.h"
#include "src/augmentation/corruption.h"
#include "src/corpus/corpus.h"
#include "src/corpus/skip-log.h"
#include "src/model/model.h"
#include "src/tokens/make-tokens.h"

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

/// What is asked of SpecAugmentOptions.
struct MaskRequest {
  std::optional<int> frequency_masks;
  std::optional<int> frequency_bins;
  std::optional<float> time_masks_per_second;
  std::optional<int> time_frames;
};

/// What the user asked for. Whatever is left open is chosen from the data.
struct TrainingRequest {
  /// As it was typed, for the report.
  std::string command;
  Task task = Task::kAsr;
  std::filesystem::path data;
  std::filesystem::path out;
  /// Which of a data directory's forms to learn from.
  std::optional<InputKind> input;
  int16_t channel = AudioSource::kMixed;
  /// A hybrid model's: the table of frame labels, and how many classes they have.
  std::optional<std::string> targets;
  std::optional<int32_t> classes;
  std::optional<std::filesystem::path> valid;
  double valid_share = 0.05;
  double max_skipped_share = SkipLog::kDefaultMaxShare;
  std::optional<std::string> model;
  /// The name of the model to fine-tune, and how many of its first layers stay as they are.
  std::optional<std::string> init;
  int frozen_layers = 0;
  TokenOptions tokens;
  SpeakerRequest speaker;
  std::optional<int> epochs;
  std::optional<double> batch_seconds;
  /// A longer batch goes through the network in parts.
  std::optional<double> part_seconds;
  OptimizerOptions::Kind optimizer = OptimizerOptions::Kind::kAdamW;
  std::optional<float> learning_rate;
  std::optional<float> weight_decay;
  /// Of the steps, at the end, over which the weights are averaged.
  std::optional<double> averaged_share;
  /// Each utterance is also played slower and faster, in `speed_steps` steps of this size; 0 for neither.
  std::optional<double> speed_change;
  std::optional<int> speed_steps;
  MaskRequest masks;
  CorruptionOptions corruption;
  std::optional<Centring> centring;
  uint32_t seed = 1;
  /// As it was asked for.
  std::string precision = "auto";
  /// Of the device, in GiB.
  std::optional<double> max_memory;
  double checkpoint_minutes = 10;
  /// Whether to start from the first step, whatever OUT holds.
  bool restart = false;

  bool StartsFromModelInOut() const {
    std::error_code absent;
    return init && (equivalent(out, *init, absent) || equivalent(out / Model::kFileName, *init, absent));
  }
  bool ChangesSpeed() const { return speed_change ? *speed_change > 0 : speed_steps.has_value(); }
};

}  // namespace senone
