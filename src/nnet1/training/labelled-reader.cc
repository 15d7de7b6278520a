#include "src/nnet1/training/labelled-reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "nnet/losses/frame-objective.h"
#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/feature-checks.h"

namespace senone {
namespace {

using Target = FrameObjective::Target;

/// The last value for a column stands, as in Kaldi.
void DropRepeats(std::vector<Target>& targets) {
  const auto not_rising = [](const Target& a, const Target& b) { return a.column >= b.column; };
  if (std::ranges::adjacent_find(targets, not_rising) == targets.end()) return;
  std::ranges::reverse(targets);
  std::ranges::stable_sort(targets, {}, &Target::column);
  targets.erase(std::ranges::unique(targets, {}, &Target::column).begin(), targets.end());
}

}  // namespace

LabelledReader::LabelledReader(const TrainingTables& tables, int64_t feature_dim, int64_t classes)
    : tables_(tables), feature_dim_(feature_dim), classes_(classes), features_(tables.features) {
  if (!tables.targets.empty()) targets_.emplace(tables.targets);
  if (!tables.frame_weights.empty()) frame_weights_.emplace(tables.frame_weights);
  if (!tables.utterance_weights.empty()) utterance_weights_.emplace(tables.utterance_weights);
}

bool LabelledReader::Next(LabelledUtterance& utterance) {
  while (features_.Next(utterance.features)) {
    if (!Label(utterance)) continue;
    ++counts_.done;
    return true;
  }
  return false;
}

bool LabelledReader::Skip(const std::string& reason, int64_t& count) const {
  KaldiWarning(fmt::format("Skipping {}: {}", features_.Key(), reason));
  ++count;
  return false;
}

bool LabelledReader::Label(LabelledUtterance& utterance) {
  const std::string& key = features_.Key();
  HostMatrix<float>& features = utterance.features;
  const Posterior* targets = targets_ ? targets_->Find(key) : nullptr;
  if (targets_ && targets == nullptr) return Skip("missing targets", counts_.without_targets);
  const std::vector<float>* weights = frame_weights_ ? frame_weights_->Find(key) : nullptr;
  if (frame_weights_ && weights == nullptr) return Skip("missing frame weights", counts_.other_errors);
  const float* scale = utterance_weights_ ? utterance_weights_->Find(key) : nullptr;
  if (utterance_weights_ && scale == nullptr) return Skip("missing utterance weight", counts_.other_errors);
  if (scale != nullptr && *scale == 0) return false;
  if (features.rows > tables_.max_frames) {
    return Skip(fmt::format("its {} frames are more than --max-frames={}", features.rows, tables_.max_frames),
                counts_.other_errors);
  }

  const int64_t target_frames = targets != nullptr ? targets->NumFrames() : features.rows;
  const int64_t weight_frames = weights != nullptr ? std::ssize(*weights) : features.rows;
  const auto [frames, most] = std::minmax({features.rows, target_frames, weight_frames});
  if (frames == 0 || (most > frames && most - frames >= tables_.length_tolerance)) {
    return Skip(fmt::format("it has {} frames of features but {} of targets{}", features.rows, target_frames,
                            weights != nullptr ? fmt::format(" and {} of weights", weight_frames) : ""),
                counts_.other_errors);
  }
  features.rows = frames;
  features.values.resize(frames * features.cols);
  WithErrorLabel(fmt::format("{}: key '{}'", features_.Name(), key),
                 [&] { CheckFeatureValues(features, feature_dim_); });

  FrameLabels& labels = utterance.labels;
  labels.weights.assign(frames, scale != nullptr ? *scale : 1);
  for (int64_t frame = 0; frame < frames; ++frame) {
    const float weight = labels.weights[frame] *= weights != nullptr ? (*weights)[frame] : 1;
    if (!(weight >= 0 && std::isfinite(weight)))
      throw Error(fmt::format("key '{}': frame {} has the weight {}, but weights are 0 or more", key, frame, weight));
  }
  EncodeFrames(targets, labels);
  return true;
}

void LabelledReader::EncodeFrames(const Posterior* targets, FrameLabels& labels) const {
  labels.words.clear();
  labels.starts.assign(1, 0);
  std::vector<Target> own;
  for (int64_t frame = 0; frame < std::ssize(labels.weights); ++frame) {
    own.clear();
    for (const auto [id, value] : targets != nullptr ? targets->Frame(frame) : std::span<const Posterior::Entry>()) {
      if (id < 0 || id >= classes_ || !std::isfinite(value)) {
        throw Error(
            fmt::format("{}: key '{}': frame {} has the target [ {} {} ], but the model's {} outputs take finite "
                        "values for labels 0 to {}",
                        targets_.value().Name(), features_.Key(), frame, id, value, classes_, classes_ - 1));
      }
      own.push_back({id, value});
    }
    DropRepeats(own);
    FrameObjective::AppendFrame(labels.weights[frame], own, labels.words);
    labels.starts.push_back(std::ssize(labels.words));
  }
}

}  // namespace senone
