#include "src/model/front-end.h"

#include <algorithm>

#include "src/audio/resample.h"

namespace senone {

std::vector<float> FrontEnd::Resampled(const Audio& audio, double speed) const {
  return Resample(audio.samples, audio.sample_rate * speed, fbank.Options().sample_rate);
}

std::vector<bool> FrontEnd::FindSpeech(std::span<const float> samples, EnergySummary* energies) const {
  if (!speech_only) return std::vector(fbank.NumFrames(std::ssize(samples)), true);
  const std::vector<float> log_energies = fbank.LogEnergies(samples);
  if (energies != nullptr) *energies = EnergySummary(log_energies);
  return DetectSpeech(log_energies);
}

FeatureMatrix FrontEnd::Prepare(FeatureMatrix features, const std::vector<bool>& speech) const {
  if (sliding_mean_frames > 0) SubtractSlidingMean(sliding_mean_frames, features);
  if (std::ranges::count(speech, true) > 0) KeepRows(speech, features);
  return features;
}

void FrontEnd::Normalize(std::span<float> frames) const {
  const size_t dim = scale.size();
  const std::vector<float> centre = subtract_utterance_mean ? ColumnMeans(frames, dim) : mean;
  for (size_t start = 0; start < frames.size(); start += dim) {
    for (size_t bin = 0; bin < dim; ++bin) frames[start + bin] = (frames[start + bin] - centre[bin]) * scale[bin];
  }
}

std::vector<float> ColumnMeans(std::span<const float> frames, size_t dim) {
  std::vector<double> sums(dim);
  for (size_t start = 0; start < frames.size(); start += dim) {
    for (size_t bin = 0; bin < dim; ++bin) sums[bin] += frames[start + bin];
  }
  const size_t rows = frames.size() / dim;
  for (double& sum : sums) sum /= static_cast<double>(rows);
  return {sums.begin(), sums.end()};
}

}  // namespace senone
