#include "src/training/settings.h"

#include <algorithm>
#include <cmath>

namespace senone {
namespace {

const char* DefaultModel(Task task, double hours) {
  if (task == Task::kSpeaker) return hours < 20 ? "ecapa-small" : "ecapa";
  if (hours < 10) return "tdnnf-small";
  return hours < 100 ? "tdnnf-medium" : "tdnnf-large";
}

/// Less speech needs more passes, but less time in all.
int DefaultEpochs(double hours) {
  return static_cast<int>(std::clamp(std::round(160 / std::sqrt(hours)), 10.0, 400.0));
}

/// Small batches give a small corpus enough steps; large ones keep a GPU busy on a large corpus.
double DefaultBatchSeconds(Task task, double hours) {
  // After pooling, a batch has only a row for each chunk to take its statistics from.
  if (task == Task::kSpeaker) return std::clamp(std::round(128 * std::cbrt(hours)), 32.0, 1024.0);
  return std::clamp(std::round(48 * std::cbrt(hours)), 8.0, 600.0);
}

bool SubtractsUtteranceMean(const TrainingRequest& request, double hours, size_t utterances) {
  if (request.centring) return request.centring == Centring::kUtterance;
  // The mean of a long utterance is its speaker and channel, but that of a short one is much of what was said.
  return request.task == Task::kAsr && 3600 * hours >= static_cast<double>(utterances);
}

}  // namespace

TrainingSettings::TrainingSettings(const TrainingRequest& request, double hours, size_t utterances)
    : model(request.model.value_or(DefaultModel(request.task, hours))),
      epochs(request.epochs.value_or(DefaultEpochs(hours))),
      batch_seconds(request.batch_seconds.value_or(DefaultBatchSeconds(request.task, hours))),
      optimizer(request.optimizer),
      subtract_utterance_mean(SubtractsUtteranceMean(request, hours, utterances)) {
  const bool adam = optimizer == OptimizerOptions::Kind::kAdamW;
  learning_rate = request.learning_rate.value_or(adam ? 3e-3F : 2e-2F);
  weight_decay = request.weight_decay.value_or(adam ? 0.05F : 5e-3F);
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

std::vector<double> Speeds(const TrainingRequest& request, size_t utterances) {
  // A large corpus has variety enough, and three copies of its features would crowd the disk.
  constexpr size_t kLargeCorpus = 100000;
  const double change = request.speed_change.value_or(utterances < kLargeCorpus || request.speed_steps ? 0.1 : 0);
  std::vector<double> speeds{1};
  for (int step = 1; change > 0 && step <= request.speed_steps.value_or(1); ++step)
    speeds.insert(speeds.end(), {1 - step * change, 1 + step * change});
  return speeds;
}

FrontEnd FrontEndFor(const TrainingRequest& request) {
  constexpr int kKaldiWindow = 300;
  const bool speaker = request.task == Task::kSpeaker;
  const bool sliding = request.centring ? request.centring == Centring::kSliding : speaker;
  return {.fbank = Fbank(),
          .sliding_mean_frames = sliding ? kKaldiWindow : 0,
          .speech_only = speaker && request.speaker.speech_only};
}

}  // namespace senone
