#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "src/augmentation/spec-augment.h"
#include "src/training/request.h"

namespace senone {

/// Where the first weights come from. A model that began as a published one stays so, however often it is fine-tuned.
enum class Origin : uint8_t { kScratch, kSenone, kPublished };

/// What the settings go by in the network that is to learn.
struct Learner {
  Origin origin = Origin::kScratch;
  /// Whether fine-tuning starts some or all of the output layer afresh.
  bool new_head = false;
  bool has_attention = false;
  /// Of its input.
  int64_t dim = FbankOptions{}.num_bins;
  double frames_per_second = 100;
  /// At most this much memory goes to the activations of each second of audio.
  double bytes_per_second = 1;
  bool on_gpu = false;
};

/// The request's choices, with those that it leaves open made to suit the amount of speech and the network.
struct TrainingSettings {
  /// In a part. Batch norm would take from a lone chunk all that tells it from others.
  static constexpr int kFewestChunks = 4;

  TrainingSettings(const TrainingRequest& request, double hours, const Learner& learner = {});

  /// For a speaker model. Throws if a part would have too few.
  void CheckRoomForChunks(int ranks) const;
  /// The optimiser, with a schedule that spans `steps`.
  OptimizerOptions Optimizer(int64_t steps) const;

  int epochs = 0;
  double batch_seconds = 0;
  double part_seconds = 0;
  OptimizerOptions::Kind optimizer;
  float learning_rate = 0;
  float head_rate_factor = 1;
  double warmup_share = 0.1;
  int64_t most_warmup_steps = 5000;
  float weight_decay = 0;
  bool decay_vectors = true;
  float max_gradient_norm = 5;
  double averaged_share = 0;
  /// At the ends of epochs. Each makes the device wait.
  int most_validations = 20;
  /// These two are for speaker models.
  double chunk_seconds;
  float margin;
  SpecAugmentOptions masks;
};

// These are needed before the network is built.

std::string DefaultModel(Task task, double hours);
bool SubtractsUtteranceMean(const TrainingRequest& request, double hours, size_t utterances);

// These are needed before the audio is read, so their defaults cannot go by its length.

/// 1 comes first.
std::vector<double> Speeds(const TrainingRequest& request, const Corpus& corpus, Origin origin);
/// For training from scratch, without its normalisation.
FrontEnd FrontEndFor(const TrainingRequest& request, const Corpus& corpus);

}  // namespace senone
