#pragma once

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

}  // namespace senone
