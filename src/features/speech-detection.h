#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace senone {

/// The defaults are those of Kaldi's speaker recipes.
struct SpeechDetectionOptions {
  /// A frame is loud if its log energy is above this plus `mean_scale` times the utterance's mean.
  float threshold = 5.5F;
  float mean_scale = 0.5F;
  /// It is speech if at least `loud_share` of the frames within `context` of it are loud.
  int context = 2;
  float loud_share = 0.12F;
};

/// For each frame, whether it is speech, as Kaldi's compute-vad decides.
std::vector<bool> DetectSpeech(std::span<const float> log_energies, const SpeechDetectionOptions& options = {});

/// What is kept of the log energies of a piece of an utterance, of at most 65,535 frames.
struct EnergySummary {
  explicit EnergySummary(std::span<const float> log_energies = {});

  double sum = 0;
  /// In steps of a half, from zero.
  std::array<uint16_t, 56> histogram{};
};

/// How many frames of each piece are loud by the threshold of the whole utterance. By a threshold of its own, a piece
/// that holds only faint noise may well be speech. A lone piece, or those with no energies, get no limit.
std::vector<int64_t> LimitSpeechFrames(std::span<const EnergySummary> pieces,
                                       const SpeechDetectionOptions& options = {});

}  // namespace senone
