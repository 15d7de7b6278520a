#pragma once

#include <span>
#include <vector>

#include "src/audio/audio.h"
#include "src/features/fbank.h"

namespace senone {

/// Everything between the audio and the network's input.
struct FrontEnd {
  Fbank fbank;
  /// Takes out what is constant in an utterance, such as the microphone and the level, in place of `mean`.
  bool subtract_utterance_mean = true;
  /// For each bin.
  std::vector<float> mean = {};
  std::vector<float> scale = {};

  int64_t Dim() const { return fbank.Options().num_bins; }
  /// The filterbank of audio at any rate, played `speed` times faster.
  FeatureMatrix Compute(const Audio& audio, double speed = 1) const;
  /// Centres and scales one utterance's frames.
  void Normalize(std::span<float> frames) const;
};

/// The mean of each of `dim` columns.
std::vector<float> ColumnMeans(std::span<const float> frames, size_t dim);

}  // namespace senone
