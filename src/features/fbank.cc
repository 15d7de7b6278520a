#include "src/features/fbank.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <string_view>

#include <fmt/core.h>
#include <kissfft.hh>

#include "cudamatrix/error.h"
#include "src/features/mel-banks.h"

namespace senone {
namespace {

void CheckRange(std::string_view name, double value, double min, double max) {
  if (value >= min && value <= max) return;
  throw Error(fmt::format("filterbank: {} is {:g} but must be from {:g} to {:g}", name, value, min, max));
}

float Nyquist(const FbankOptions& options) { return 0.5F * static_cast<float>(options.sample_rate); }

float HighFrequency(const FbankOptions& options) {
  return options.high_frequency > 0 ? options.high_frequency : Nyquist(options) + options.high_frequency;
}

const FbankOptions& Validated(const FbankOptions& options) {
  CheckRange("sample_rate", options.sample_rate, 1000, 192000);
  CheckRange("num_bins", options.num_bins, 3, 1024);
  CheckRange("frame_length_ms", options.frame_length_ms, 4, 1000);
  CheckRange("frame_shift_ms", options.frame_shift_ms, 1, 1000);
  CheckRange("high_frequency", options.high_frequency, 1 - Nyquist(options), Nyquist(options));
  CheckRange("low_frequency", options.low_frequency, 0, HighFrequency(options) - 1);
  CheckRange("preemphasis", options.preemphasis, 0, 1);
  return options;
}

int Samples(float milliseconds, int sample_rate) { return static_cast<int>(sample_rate * 0.001 * milliseconds); }

std::vector<float> PoveyWindow(int length) {
  std::vector<float> window(length);
  for (int i = 0; i < length; ++i) {
    window[i] = static_cast<float>(std::pow(0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / (length - 1)), 0.85));
  }
  return window;
}

/// The samples from `start` on, as many as `mirrored` holds. A frame that crosses an edge of the audio is built in
/// `mirrored`, where sample -1 is sample 0.
std::span<const float> FrameAt(std::span<const float> samples, int64_t start, std::span<float> mirrored) {
  const int64_t size = std::ssize(samples);
  if (start >= 0 && start + std::ssize(mirrored) <= size) return samples.subspan(start, mirrored.size());
  for (int64_t i = 0; i < std::ssize(mirrored); ++i) {
    const int64_t phase = ((start + i) % (2 * size) + 2 * size) % (2 * size);
    mirrored[i] = samples[phase < size ? phase : 2 * size - 1 - phase];
  }
  return mirrored;
}

float Mean(std::span<const float> values) {
  float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
  for (size_t i = 0; i < values.size(); ++i) sum += values[i];
  return sum / static_cast<float>(values.size());
}

/// Removes the offset, pre-emphasises and applies the window, in one pass.
void ShapeFrame(const FbankOptions& options, std::span<const float> window, std::span<const float> frame,
                std::span<double> shaped) {
  const float offset = options.remove_dc_offset ? Mean(frame) : 0;
  const float preemphasis = options.preemphasis;
  shaped[0] = window[0] * (1 - preemphasis) * (frame[0] - offset);
  for (size_t i = 1; i < frame.size(); ++i) {
    shaped[i] = window[i] * ((frame[i] - offset) - preemphasis * (frame[i - 1] - offset));
  }
}

}  // namespace

struct Fbank::Tables {
  explicit Tables(const FbankOptions& options)
      : frame_length(Samples(options.frame_length_ms, options.sample_rate)),
        frame_shift(Samples(options.frame_shift_ms, options.sample_rate)),
        first_start(options.snip_edges ? 0 : frame_shift / 2 - frame_length / 2),
        fft_size(static_cast<int>(std::bit_ceil<unsigned>(frame_length))),
        window(PoveyWindow(frame_length)),
        fft(fft_size / 2, /*inverse=*/false),
        mel_banks(options.num_bins, options.low_frequency, HighFrequency(options), fft_size / 2, Nyquist(options)) {}

  int64_t FrameStart(int64_t frame) const { return first_start + frame * frame_shift; }

  int frame_length;
  int frame_shift;
  int first_start;
  int fft_size;
  std::vector<float> window;
  /// Double precision costs little here and keeps quiet bins exact beside loud ones. Threads can share the transform,
  /// because at a power of two it uses no scratch space.
  kissfft<double> fft;
  MelBanks mel_banks;
};

Fbank::Fbank(const FbankOptions& options) : options_(Validated(options)), tables_(std::make_shared<Tables>(options)) {}

int64_t Fbank::NumFrames(int64_t num_samples) const {
  const int length = tables_->frame_length;
  const int shift = tables_->frame_shift;
  if (!options_.snip_edges) return (num_samples + shift / 2) / shift;
  return num_samples < length ? 0 : 1 + (num_samples - length) / shift;
}

int Fbank::BinsBelow(float frequency) const {
  const float bin_width = static_cast<float>(options_.sample_rate) / static_cast<float>(tables_->fft_size);
  return tables_->mel_banks.CountBelow(static_cast<int>(frequency / bin_width) + 1);
}

FeatureMatrix Fbank::Compute(std::span<const float> samples) const {
  const Tables& tables = *tables_;
  const int64_t rows = NumFrames(std::ssize(samples));
  const int64_t cols = options_.num_bins;
  FeatureMatrix features{rows, cols, std::vector<float>(rows * cols)};

  std::vector<float> mirrored(tables.frame_length);
  std::vector<double> padded(tables.fft_size);
  std::vector<std::complex<double>> spectrum(tables.fft_size / 2);
  std::vector<float> power(spectrum.size());
  for (int64_t row = 0; row < rows; ++row) {
    ShapeFrame(options_, tables.window, FrameAt(samples, tables.FrameStart(row), mirrored), padded);
    tables.fft.transform_real(padded.data(), spectrum.data());
    // The first point also holds the Nyquist term, but no filter reaches 0 Hz.
    std::ranges::transform(spectrum, power.begin(), [](std::complex<double> point) { return std::norm(point); });
    tables.mel_banks.Apply(power, std::span(features.values).subspan(row * cols, cols));
  }
  for (float& value : features.values) value = std::log(std::max(value, std::numeric_limits<float>::epsilon()));
  return features;
}

std::vector<float> Fbank::LogEnergies(std::span<const float> samples) const {
  std::vector<float> energies(NumFrames(std::ssize(samples)));
  std::vector<float> mirrored(tables_->frame_length);
  for (int64_t row = 0; row < std::ssize(energies); ++row) {
    const std::span<const float> frame = FrameAt(samples, tables_->FrameStart(row), mirrored);
    const float offset = options_.remove_dc_offset ? Mean(frame) : 0;
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (size_t i = 0; i < frame.size(); ++i) sum += (frame[i] - offset) * (frame[i] - offset);
    energies[row] = std::log(std::max(sum * 32768 * 32768, std::numeric_limits<float>::epsilon()));
  }
  return energies;
}

}  // namespace senone
