#include "src/augmentation/corruption.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <kissfft.hh>

namespace senone {
namespace {

using Spectrum = std::vector<std::complex<float>>;

double Energy(std::span<const float> samples) {
  double energy = 0;
  for (const float sample : samples) energy += double{sample} * sample;
  return energy;
}

/// By overlap-add. The response is real, so one transform takes two blocks, as its real and imaginary parts.
std::vector<float> Convolve(std::span<const float> signal, std::span<const float> response) {
  const size_t size = std::bit_ceil(std::max<size_t>(2 * response.size(), 1024));
  const size_t block = size - response.size() + 1;
  const kissfft<float> forward(size, /*inverse=*/false);
  const kissfft<float> inverse(size, /*inverse=*/true);
  Spectrum wave(size);
  Spectrum spectrum(size);
  Spectrum filter(size);
  std::ranges::transform(response, wave.begin(), [&](float tap) { return tap / static_cast<float>(size); });
  forward.transform(wave.data(), filter.data());

  const auto sample = [&](size_t index) { return index < signal.size() ? signal[index] : 0; };
  std::vector<float> result(signal.size() + block + size);
  for (size_t start = 0; start < signal.size(); start += 2 * block) {
    std::ranges::fill(wave, 0);
    for (size_t i = 0; i < block; ++i) wave[i] = {sample(start + i), sample(start + block + i)};
    forward.transform(wave.data(), spectrum.data());
    for (size_t i = 0; i < size; ++i) spectrum[i] *= filter[i];
    inverse.transform(spectrum.data(), wave.data());
    for (size_t i = 0; i < size; ++i) {
      result[start + i] += wave[i].real();
      result[start + block + i] += wave[i].imag();
    }
  }
  return result;
}

}  // namespace

std::vector<float> Reverberate(std::span<const float> speech, std::span<const float> response) {
  const size_t peak =
      std::ranges::max_element(response, {}, [](float tap) { return std::abs(tap); }) - response.begin();
  // Later taps reach only past the speech's end.
  const std::vector<float> full = Convolve(speech, response.first(std::min(response.size(), peak + speech.size() + 1)));
  const auto aligned = std::span(full).subspan(peak, speech.size());
  const double energy = Energy(aligned);
  const auto gain = static_cast<float>(energy > 0 ? std::sqrt(Energy(speech) / energy) : 0);
  std::vector<float> result(aligned.begin(), aligned.end());
  for (float& sample : result) sample *= gain;
  return result;
}

void AddNoise(std::span<const float> noise, size_t offset, double snr, std::span<float> speech) {
  std::vector<float> excerpt(speech.size());
  for (size_t i = 0; i < excerpt.size(); ++i) excerpt[i] = noise[(offset + i) % noise.size()];
  const double energy = Energy(excerpt);
  if (energy == 0) return;
  const double gain = std::sqrt(Energy(speech) / energy * std::pow(10, -snr / 10));
  for (size_t i = 0; i < speech.size(); ++i) speech[i] += static_cast<float>(gain * excerpt[i]);
}

Corrupter::Corrupter(const CorruptionOptions& options, int sample_rate, uint32_t seed) : options_(options) {
  if (options.noise_folder) noises_ = LoadSoundFolder(*options.noise_folder, sample_rate, seed);
  if (options.reverb_folder) responses_ = LoadSoundFolder(*options.reverb_folder, sample_rate, seed);
}

std::vector<float> Corrupter::Corrupt(std::span<const float> speech, std::mt19937_64& random) const {
  const uint64_t kind = random() % 3;
  const bool reverberant = !responses_.empty() && (noises_.empty() || kind != 0);
  const bool noisy = !noises_.empty() && (responses_.empty() || kind != 1);
  std::vector<float> result = reverberant ? Reverberate(speech, responses_[random() % responses_.size()])
                                          : std::vector(speech.begin(), speech.end());
  if (noisy) {
    const std::vector<float>& noise = noises_[random() % noises_.size()];
    const double snr = std::uniform_real_distribution(options_.min_snr, options_.max_snr)(random);
    AddNoise(noise, random() % noise.size(), snr, result);
  }
  return result;
}

}  // namespace senone
