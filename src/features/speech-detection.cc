#include "src/features/speech-detection.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace senone {

std::vector<bool> DetectSpeech(std::span<const float> log_energies, const SpeechDetectionOptions& options) {
  const int64_t frames = std::ssize(log_energies);
  const double mean = std::accumulate(log_energies.begin(), log_energies.end(), 0.0) / static_cast<double>(frames);
  const double threshold = options.threshold + options.mean_scale * mean;
  std::vector<bool> speech(frames);
  for (int64_t frame = 0; frame < frames; ++frame) {
    const int64_t first = std::max<int64_t>(frame - options.context, 0);
    const auto near = log_energies.subspan(first, std::min(frame + options.context + 1, frames) - first);
    const auto loud = std::ranges::count_if(near, [&](float energy) { return energy > threshold; });
    speech[frame] = static_cast<float>(loud) >= options.loud_share * static_cast<float>(near.size());
  }
  return speech;
}

}  // namespace senone
