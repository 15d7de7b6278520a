#include "src/model/front-end.h"

#include "src/audio/resample.h"

namespace senone {

FeatureMatrix FrontEnd::Compute(const Audio& audio, double speed) const {
  return fbank.Compute(Resample(audio.samples, audio.sample_rate * speed, fbank.Options().sample_rate));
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
