#include "src/training/settings.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/corpus/stored-features.h"

namespace senone {
namespace {

int RoundEpochs(double epochs, double least, double most) {
  return static_cast<int>(std::clamp(std::round(epochs), least, most));
}

/// Less speech needs more passes, but less time in all.
int DefaultEpochs(Task task, double hours) {
  // A label on every frame teaches much faster than a transcript.
  if (task == Task::kHybrid) return RoundEpochs(16 / std::sqrt(hours), 4, 100);
  return RoundEpochs((task == Task::kAsr ? 160 : 100) / std::sqrt(hours), 10, 400);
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

// The rules, which apply in this order before the request does. Rates and decay are AdamW's.

void SuitAmountOfSpeech(Task task, double hours, TrainingSettings& settings) {
  const bool speaker = task == Task::kSpeaker;
  settings.epochs = DefaultEpochs(task, hours);
  settings.batch_seconds = DefaultBatchSeconds(task, hours);
  settings.learning_rate = speaker ? Falling(6e-3, 2e-3, hours) : 3e-3F;
  settings.weight_decay = speaker ? Falling(1, 0.05, hours) : 0.05F;
  if (!speaker) return;
  settings.batch_seconds = std::max(settings.batch_seconds, 16 * settings.chunk_seconds);
  settings.masks.frequency_masks = 0;  // A speaker is told by the very bands that they would hide.
}

/// Early large steps make attention settle on a few frames, and decay would undo the layer norms' scales.
void SuitAttention(TrainingSettings& settings) {
  settings.learning_rate = 1.5e-3F;
  settings.warmup_share = 0.15;
  settings.most_warmup_steps = 15000;
  settings.decay_vectors = false;
}

void SuitFineTuning(bool new_head, TrainingSettings& settings) {
  settings.epochs = RoundEpochs(settings.epochs / (new_head ? 2.0 : 4.0), 2, 100);
  settings.learning_rate /= 5;
  if (new_head) settings.head_rate_factor = 5;
}

/// Such a model has heard far more than the corpus holds, and each pass over it is dear.
void SuitPublishedEncoder(double hours, bool new_head, TrainingSettings& settings) {
  settings.epochs = new_head ? RoundEpochs(12 / std::sqrt(hours), 5, 100) : RoundEpochs(2.5 / std::sqrt(hours), 2, 20);
  settings.batch_seconds = std::clamp(std::round(24 * std::cbrt(hours)), 8.0, 200.0);
  settings.learning_rate = 1e-4F;
  settings.head_rate_factor = new_head ? 20 : 1;
  settings.weight_decay = 0.01F;
  settings.decay_vectors = false;
  settings.warmup_share = 0.1;
  settings.max_gradient_norm = 1;
  settings.most_validations = 5;
  settings.masks.max_frequency_width /= 4;
  settings.masks.time_masks_per_second = 0.5F;
  settings.masks.max_time_width = 10;
}

void SuitSgd(bool fine_tuning, TrainingSettings& settings) {
  settings.learning_rate = fine_tuning ? 2e-3F : 2e-2F;
  settings.weight_decay = 5e-3F;
}

void SuitNaturalGradient(bool fine_tuning, TrainingSettings& settings) {
  settings.learning_rate = fine_tuning ? 0.03F : 0.3F;
  settings.weight_decay = 5e-4F;
}

/// Fixed budgets rather than the free memory, so that a run repeats. Parts this large keep any GPU busy.
double PartSecondsThatFit(const Learner& learner) {
  return std::floor((learner.on_gpu ? 8e9 : 4e9) / learner.bytes_per_second);
}

template <class T>
void Override(T& setting, const std::optional<T>& asked) {
  setting = asked.value_or(setting);
}

void FollowRequest(const TrainingRequest& request, TrainingSettings& settings) {
  Override(settings.epochs, request.epochs);
  Override(settings.batch_seconds, request.batch_seconds);
  Override(settings.part_seconds, request.part_seconds);
  Override(settings.learning_rate, request.learning_rate);
  Override(settings.weight_decay, request.weight_decay);
  Override(settings.averaged_share, request.averaged_share);
  Override(settings.masks.frequency_masks, request.masks.frequency_masks);
  Override(settings.masks.max_frequency_width, request.masks.frequency_bins);
  Override(settings.masks.time_masks_per_second, request.masks.time_masks_per_second);
  Override(settings.masks.max_time_width, request.masks.time_frames);
}

/// Whether to make up more of them, at the cost of many copies of the features.
bool LacksSpeakers(const Corpus& corpus) { return corpus.size() < 10000 && CountSpeakers(corpus.Utterances()) < 500; }

}  // namespace

std::string DefaultModel(Task task, double hours) {
  if (task == Task::kSpeaker) return hours < 20 ? "ecapa-small" : "ecapa";
  if (task == Task::kHybrid) return hours < 10 ? "hybrid-small" : "hybrid-large";
  if (hours < 10) return "tdnnf-small";
  return hours < 100 ? "tdnnf-medium" : "tdnnf-large";
}

bool SubtractsUtteranceMean(const TrainingRequest& request, double hours, size_t utterances) {
  if (request.centring) return request.centring == Centring::kUtterance;
  // The mean of a long utterance is its speaker and channel, but that of a short one is much of what was said.
  return request.task != Task::kSpeaker && 3600 * hours >= static_cast<double>(utterances);
}

TrainingSettings::TrainingSettings(const TrainingRequest& request, double hours, const Learner& learner)
    : optimizer(request.optimizer),
      chunk_seconds(request.speaker.chunk_seconds.value_or(DefaultChunkSeconds(hours))),
      // A short chunk says too little for a wide margin.
      margin(request.speaker.margin.value_or(static_cast<float>(std::min(chunk_seconds / 10, 0.2)))) {
  masks.max_frequency_width = static_cast<int>(masks.max_frequency_width * learner.dim / FbankOptions{}.num_bins);
  masks.frames_per_second = learner.frames_per_second;
  part_seconds = std::max(PartSecondsThatFit(learner), 8 * chunk_seconds);
  SuitAmountOfSpeech(request.task, hours, *this);
  if (learner.has_attention) SuitAttention(*this);
  if (learner.origin == Origin::kSenone) SuitFineTuning(learner.new_head, *this);
  if (learner.origin == Origin::kPublished) SuitPublishedEncoder(hours, learner.new_head, *this);
  if (optimizer == OptimizerOptions::Kind::kSgd) SuitSgd(learner.origin != Origin::kScratch, *this);
  if (optimizer == OptimizerOptions::Kind::kNaturalGradient)
    SuitNaturalGradient(learner.origin != Origin::kScratch, *this);
  FollowRequest(request, *this);
}

void TrainingSettings::CheckRoomForChunks(int ranks) const {
  const auto check = [this](std::string_view option, double seconds, int sharers) {
    if (seconds >= kFewestChunks * chunk_seconds * sharers) return;
    throw Error(fmt::format("--{} is {:g}, but {} needs at least {} chunks of {:g} s", option, seconds,
                            sharers == 1 ? "a batch" : fmt::format("each of {} ranks", sharers), kFewestChunks,
                            chunk_seconds));
  };
  check("batch-seconds", batch_seconds, ranks);
  check("part-seconds", part_seconds, 1);
}

OptimizerOptions TrainingSettings::Optimizer(int64_t steps) const {
  const auto steps_in = [&](double share) { return static_cast<int64_t>(share * static_cast<double>(steps) + 1e-6); };
  return {.kind = optimizer,
          .schedule = {.peak = learning_rate,
                       .warmup_steps = std::min(steps_in(warmup_share), most_warmup_steps),
                       .total_steps = steps,
                       .final_share = 0.01F},
          .momentum = optimizer == OptimizerOptions::Kind::kNaturalGradient ? 0 : 0.9F,
          .beta2 = 0.98F,
          .weight_decay = weight_decay,
          .max_gradient_norm = max_gradient_norm,
          .decay_vectors = decay_vectors,
          .averaged_steps = steps_in(averaged_share)};
}

std::vector<double> Speeds(const TrainingRequest& request, const Corpus& corpus, Origin origin) {
  // Frame labels fit only the speed that they were made at.
  if (corpus.stored || request.targets) return {1};
  // Each version would go through the convolutions, and a few epochs would hardly use them.
  if (origin == Origin::kPublished && !request.ChangesSpeed()) return {1};
  // A large corpus has variety enough, and three copies of its features would crowd the disk.
  constexpr size_t kLargeCorpus = 100000;
  const bool large = corpus.size() >= kLargeCorpus && !request.speed_steps;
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
  front_end.stored_dim = StoredFeatureDim(corpus);
  front_end.speech_only &= corpus.stored->speech.has_value();
  return front_end;
}

}  // namespace senone
