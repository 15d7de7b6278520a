#include "src/features/speech-detection.h"

#include <algorithm>
#include <cmath>
#include <limits>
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

EnergySummary::EnergySummary(std::span<const float> log_energies) {
  for (const float energy : log_energies) {
    sum += energy;
    ++histogram[static_cast<size_t>(std::clamp(2 * energy, 0.0F, static_cast<float>(histogram.size() - 1)))];
  }
}

std::vector<int64_t> LimitSpeechFrames(std::span<const EnergySummary> pieces, const SpeechDetectionOptions& options) {
  const auto frames_from = [](const EnergySummary& piece, size_t step) {
    return std::accumulate(piece.histogram.begin() + step, piece.histogram.end(), int64_t{0});
  };
  double sum = 0;
  int64_t frames = 0;
  for (const EnergySummary& piece : pieces) {
    sum += piece.sum;
    frames += frames_from(piece, 0);
  }
  std::vector<int64_t> limits(pieces.size(), std::numeric_limits<int64_t>::max());
  if (pieces.size() < 2 || frames == 0) return limits;
  const double threshold = options.threshold + options.mean_scale * sum / static_cast<double>(frames);
  const auto step = static_cast<size_t>(
      std::clamp(std::round(2 * threshold), 1.0, static_cast<double>(pieces.front().histogram.size())));
  for (size_t i = 0; i < pieces.size(); ++i) limits[i] = frames_from(pieces[i], step);
  return limits;
}

}  // namespace senone
