#include "src/features/mel-banks.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

// Single precision, as in Kaldi: the rounding shows in the weights at a triangle's feet.
float Mel(float frequency) { return 1127.0F * std::log(1.0F + frequency / 700.0F); }

float FrequencyOfMel(float mel) { return 700.0F * (std::exp(mel / 1127.0F) - 1.0F); }

/// `first` and `last` are the ends of the filterbank.
float Warped(float frequency, FrequencyWarp warp, float first, float last) {
  const float low = warp.low * std::max(1.0F, warp.factor);
  const float high = warp.high * std::min(1.0F, warp.factor);
  if (!(first < low && low < high && high < last)) {
    throw Error(fmt::format("filterbank: a warp of {} from {} to {} Hz does not fit between {} and {} Hz", warp.factor,
                            warp.low, warp.high, first, last));
  }
  const float scale = 1 / warp.factor;
  if (frequency < first || frequency > last) return frequency;
  if (frequency >= low && frequency < high) return scale * frequency;
  const float knee = frequency < low ? low : high;
  const float end = frequency < low ? first : last;
  return end + (scale * knee - end) / (knee - end) * (frequency - end);
}

}  // namespace

MelBanks::MelBanks(int num_filters, float low_frequency, float high_frequency, int spectrum_size, float nyquist,
                   FrequencyWarp warp)
    : filters_(num_filters) {
  std::vector<float> bin_mels(spectrum_size);
  const float bin_width = nyquist / static_cast<float>(spectrum_size);
  for (int bin = 0; bin < spectrum_size; ++bin) bin_mels[bin] = Mel(bin_width * static_cast<float>(bin));

  const float low_mel = Mel(low_frequency);
  const float spacing = (Mel(high_frequency) - low_mel) / static_cast<float>(num_filters + 1);
  if (warp.high < 0) warp.high += nyquist;
  const auto corner = [&](int index) {
    const float mel = low_mel + static_cast<float>(index) * spacing;
    return warp.factor == 1 ? mel : Mel(Warped(FrequencyOfMel(mel), warp, low_frequency, high_frequency));
  };
  for (int i = 0; i < num_filters; ++i) {
    const float left = corner(i);
    const float peak = corner(i + 1);
    const float right = corner(i + 2);
    const auto first = std::ranges::upper_bound(bin_mels, left);
    filters_[i].first_bin = static_cast<int>(first - bin_mels.begin());
    for (auto mel = first; mel != bin_mels.end() && *mel < right; ++mel) {
      filters_[i].weights.push_back(std::min((*mel - left) / (peak - left), (right - *mel) / (right - peak)));
    }
    if (filters_[i].weights.empty()) {
      throw Error(fmt::format("filterbank: num_bins is {}, too many for a spectrum of {} points: filter {} is empty",
                              num_filters, spectrum_size, i));
    }
  }
}

int MelBanks::CountBelow(int spectrum_bin) const {
  return static_cast<int>(std::ranges::count_if(
      filters_, [=](const Filter& filter) { return filter.first_bin + std::ssize(filter.weights) <= spectrum_bin; }));
}

}  // namespace senone
