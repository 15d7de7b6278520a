#include "src/training/settings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/corpus/stored-features.h"

namespace senone {
namespace {

const char* DefaultModel(Task task, double hours) {
  if (task == Task::kSpeaker) return hours < 20 ? "ecapa-small" : "ecapa";
  if (task == Task::kHybrid) return hours < 10 ? "hybrid-small" : "hybrid-large";
  if (hours < 10) return "tdnnf-small";
  return hours < 100 ? "tdnnf-medium" : "tdnnf-large";
}

/// Less speech needs more passes, but less time in all.
int DefaultEpochs(Task task, double hours) {
  // A label on every frame teaches much faster than a transcript.
  if (task == Task::kHybrid) return static_cast<int>(std::clamp(std::round(16 / std::sqrt(hours)), 4.0, 100.0));
  return static_cast<int>(std::clamp(std::round((task == Task::kAsr ? 160 : 100) / std::sqrt(hours)), 10.0, 400.0));
}

/// A network learns a small corpus's long chunks by heart, words and all.
double DefaultChunkSeconds(double hours) { return std::clamp(std::round(4 * std::cbrt(hours)) / 10, 0.5, 2.0); }

/// `small` up to 3 hours, and from there falling with the square root of the hours to `large`.
float Falling(double small, double large, double hours) {
  return static_cast<float>(std::round(1e4 * std::clamp(small * std::sqrt(3 / hours), large, small)) / 1e4);
}

/// Small batches give a small corpus enough steps; large ones keep a GPU busy on a large corpus.
double DefaultBatchSeconds(Task task, double hours) {
  // After pooling, a batch has only a row for each chunk to take its statistics from.
  if (task == Task::kSpeaker) return std::clamp(std::round(128 * std::cbrt(hours)), 32.0, 1024.0);
  return std::clamp(std::round((task == Task::kHybrid ? 24 : 48) * std::cbrt(hours)), 8.0, 600.0);
}

bool SubtractsUtteranceMean(const TrainingRequest& request, double hours, size_t utterances) {
  if (request.centring) return request.centring == Centring::kUtterance;
  // The mean of a long utterance is its speaker and channel, but that of a short one is much of what was said.
  return request.task != Task::kSpeaker && 3600 * hours >= static_cast<double>(utterances);
}

/// Whether to make up more of them, at the cost of many copies of the features.
bool LacksSpeakers(const Corpus& corpus) {
  std::set<std::string_view> speakers;
  for (const Utterance& utterance : corpus.utterances) speakers.insert(utterance.speaker);
  return speakers.size() < 500 && corpus.utterances.size() < 10000;
}

}  // namespace

TrainingSettings::TrainingSettings(const TrainingRequest& request, double hours, size_t utterances, int64_t dim)
    : model(request.model.value_or(DefaultModel(request.task, hours))),
      epochs(request.epochs.value_or(DefaultEpochs(request.task, hours))),
      batch_seconds(request.batch_seconds.value_or(DefaultBatchSeconds(request.task, hours))),
      optimizer(request.optimizer),
      subtract_utterance_mean(SubtractsUtteranceMean(request, hours, utterances)),
      chunk_seconds(request.speaker.chunk_seconds.value_or(DefaultChunkSeconds(hours))),
      // A short chunk says too little for a wide margin.
      margin(request.speaker.margin.value_or(static_cast<float>(std::min(chunk_seconds / 10, 0.2)))),
      masks(request.masks) {
  masks.max_frequency_width =
      request.frequency_mask_bins.value_or(static_cast<int>(masks.max_frequency_width * dim / FbankOptions{}.num_bins));
  const bool speaker = request.task == Task::kSpeaker;
  if (speaker && !request.batch_seconds) batch_seconds = std::max(batch_seconds, 16 * chunk_seconds);
  // Batch norm would take from a lone chunk all that tells it from others.
  if (speaker && batch_seconds < 4 * chunk_seconds) {
    throw Error(fmt::format("--batch-seconds is {:g}, but a batch needs at least 4 chunks of {:g} s", batch_seconds,
                            chunk_seconds));
  }
  const bool adam = optimizer == OptimizerOptions::Kind::kAdamW;
  learning_rate = request.learning_rate.value_or(!adam ? 2e-2F : speaker ? Falling(6e-3, 2e-3, hours) : 3e-3F);
  weight_decay = request.weight_decay.value_or(!adam ? 5e-3F : speaker ? Falling(1, 0.05, hours) : 0.05F);
}

OptimizerOptions TrainingSettings::Optimizer(int64_t steps) const {
  return {.kind = optimizer,
          .schedule = {.peak = learning_rate,
                       .warmup_steps = std::min<int64_t>(steps / 10, 5000),
                       .total_steps = steps,
                       .final_share = 0.01F},
          .beta2 = 0.98F,
          .weight_decay = weight_decay,
          .max_gradient_norm = 5};
}

std::vector<double> Speeds(const TrainingRequest& request, const Corpus& corpus) {
  // Frame labels fit only the speed that they were made at.
  if (corpus.stored || request.targets) return {1};
  // A large corpus has variety enough, and three copies of its features would crowd the disk.
  constexpr size_t kLargeCorpus = 100000;
  const bool large = corpus.utterances.size() >= kLargeCorpus && !request.speed_steps;
  const bool many_speeds = request.task == Task::kSpeaker && !request.speed_change && LacksSpeakers(corpus);
  const double change = request.speed_change.value_or(many_speeds ? 0.08 : large ? 0 : 0.1);
  const int steps = request.speed_steps.value_or(many_speeds ? 4 : 1);
  std::vector<double> speeds{1};
  for (int step = 1; change > 0 && step <= steps; ++step)
    speeds.insert(speeds.end(), {1 - step * change, 1 + step * change});
  return speeds;
}

FrontEnd FrontEndFor(const TrainingRequest& request, const Corpus& corpus) {
  constexpr int kKaldiWindow = 300;
  const bool speaker = request.task == Task::kSpeaker;
  const bool sliding = request.centring ? request.centring == Centring::kSliding : speaker;
  FrontEnd front_end{.fbank = Fbank(),
                     .sliding_mean_frames = sliding ? kKaldiWindow : 0,
                     .speech_only = speaker && request.speaker.speech_only};
  if (!corpus.stored) return front_end;
  if (request.ChangesSpeed() || request.corruption.noise_folder || request.corruption.reverb_folder) {
    throw Error(fmt::format("{}: speeds, noise and reverberation need audio, and cannot be added to stored features",
                            corpus.stored->features.string()));
  }
  front_end.stored_dim = StoredFeatureDim(*corpus.stored);
  front_end.speech_only &= corpus.stored->speech.has_value();
  return front_end;
}

}  // namespace senone
