#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "src/audio/audio.h"
#include "src/features/fbank.h"
#include "src/features/speech-detection.h"

namespace senone {

/// Everything between the audio, or stored features, and the network's input.
struct FrontEnd {
  Fbank fbank;
  /// Takes out what is constant in an utterance, such as the microphone and the level, in place of `mean`.
  bool subtract_utterance_mean = true;
  /// If not 0, each frame first loses the mean of this many around it.
  int sliding_mean_frames = 0;
  /// Whether frames that are not speech are left out.
  bool speech_only = false;
  /// For each bin.
  std::vector<float> mean = {};
  std::vector<float> scale = {};
  /// The width of the features, if they come from tables. The filterbank then only says how long a frame is.
  std::optional<int64_t> stored_dim = {};

  int64_t Dim() const { return stored_dim.value_or(fbank.Options().num_bins); }
  int64_t FramesIn(double seconds) const { return std::llround(1000 * seconds / fbank.Options().frame_shift_ms); }
  double SecondsIn(int64_t frames) const { return 1e-3 * static_cast<double>(frames) * fbank.Options().frame_shift_ms; }
  /// Audio at the filterbank's rate, played `speed` times faster.
  std::vector<float> Resampled(const Audio& audio, double speed = 1) const;
  /// For each frame, whether it is speech. Without `speech_only`, all are, and `energies` stays as it is.
  std::vector<bool> FindSpeech(std::span<const float> samples, EnergySummary* energies = nullptr) const;
  /// Subtracts the sliding mean, and keeps the frames that are `speech`, or all if none is.
  FeatureMatrix Prepare(FeatureMatrix features, const std::vector<bool>& speech = {}) const;
  FeatureMatrix Compute(std::span<const float> samples, const std::vector<bool>& speech) const {
    return Prepare(fbank.Compute(samples), speech);
  }
  /// Centres and scales one utterance's frames.
  void Normalize(std::span<float> frames) const;
};

/// The mean of each of `dim` columns.
std::vector<float> ColumnMeans(std::span<const float> frames, size_t dim);

}  // namespace senone
