#include "src/features/fbank.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <string_view>

#include <fmt/core.h>

#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/cpu/random-bits.h"
#include "cudamatrix/error.h"
#include "cudamatrix/scalar-math.h"
#include "src/features/framer.h"
#include "src/features/power-spectrum.h"
#include "src/features/window.h"

namespace senone {
namespace {

constexpr float kLeastEnergy = std::numeric_limits<float>::epsilon();

void CheckRange(std::string_view name, double value, double min, double max) {
  if (value >= min && value <= max) return;
  throw Error(fmt::format("filterbank: {} is {:g} but must be from {:g} to {:g}", name, value, min, max));
}

float Nyquist(const FbankOptions& options) { return 0.5F * static_cast<float>(options.sample_rate); }

float HighFrequency(const FbankOptions& options) {
  return options.high_frequency > 0 ? options.high_frequency : Nyquist(options) + options.high_frequency;
}

const FbankOptions& Validated(const FbankOptions& options, const FbankVariant& variant) {
  CheckRange("sample_rate", options.sample_rate, 1000, 192000);
  CheckRange("num_bins", options.num_bins, 3, 1024);
  CheckRange("frame_length_ms", options.frame_length_ms, 4, 1000);
  CheckRange("frame_shift_ms", options.frame_shift_ms, 1, 1000);
  CheckRange("high_frequency", options.high_frequency, 1 - Nyquist(options), Nyquist(options));
  CheckRange("low_frequency", options.low_frequency, 0, HighFrequency(options) - 1);
  CheckRange("preemphasis", options.preemphasis, 0, 1);
  if (variant.cepstra) CheckRange("the number of cepstra", variant.cepstra->count, 1, options.num_bins);
  return options;
}

int Samples(float milliseconds, int sample_rate) { return static_cast<int>(sample_rate * 0.001 * milliseconds); }

int FftSize(int frame_length, bool round_to_power_of_two) {
  if (round_to_power_of_two) return static_cast<int>(std::bit_ceil<unsigned>(frame_length));
  if (frame_length % 2 == 0) return frame_length;
  throw Error(
      fmt::format("filterbank: a frame has {} samples, but without padding it needs an even number", frame_length));
}

/// The rows of the orthonormal DCT-II, each scaled by the lifter.
std::vector<std::vector<float>> CepstralBasis(int num_bins, const FbankVariant& variant) {
  using std::numbers::pi;
  if (!variant.cepstra) return {};
  const auto [count, lifter] = *variant.cepstra;
  std::vector basis(count, std::vector<float>(num_bins));
  for (int k = 0; k < count; ++k) {
    const double lift = lifter == 0 ? 1 : 1 + 0.5 * lifter * std::sin(pi * k / lifter);
    const double scale = std::sqrt((k > 0 || variant.htk_compatible ? 2.0 : 1.0) / num_bins);
    for (int i = 0; i < num_bins; ++i)
      basis[k][i] = static_cast<float>(lift * scale * std::cos(pi * k * (i + 0.5) / num_bins));
  }
  return basis;
}

void AddNoise(float deviation, uint64_t key, std::span<Lanes> frames) {
  for (size_t i = 0; i < frames.size(); ++i) {
    ForEachLane([&](int lane) { frames[i][lane] += deviation * Gaussian<float>(SplitMix(key, i * kLanes + lane)); });
  }
}

void RemoveMean(std::span<Lanes> frames) {
  Lanes mean{};
  for (const Lanes& x : frames) ForEachLane([&](int lane) { mean[lane] += x[lane]; });
  ForEachLane([&](int lane) { mean[lane] /= static_cast<float>(frames.size()); });
  for (Lanes& x : frames) ForEachLane([&](int lane) { x[lane] -= mean[lane]; });
}

Lanes Energy(std::span<const Lanes> frames) {
  Lanes sum{};
  for (const Lanes& x : frames) ForEachLane([&](int lane) { sum[lane] += x[lane] * x[lane]; });
  return sum;
}

void EmphasiseAndWindow(float preemphasis, std::span<const float> window, std::span<Lanes> frames) {
  Lanes carried;
  ForEachLane([&](int lane) { carried[lane] = preemphasis * frames[0][lane]; });
  for (size_t i = 0; i < frames.size(); ++i) {
    const float weight = window[i];
    ForEachLane([&](int lane) {
      const float sample = frames[i][lane];
      frames[i][lane] = weight * (sample - carried[lane]);
      carried[lane] = preemphasis * sample;
    });
  }
}

void TakeLog(float floor, Lanes& x) {
  // In one loop, the compiler would branch on the floor and not vectorise.
  ForEachLane([&](int lane) { x[lane] = x[lane] < floor ? floor : x[lane]; });
  ForEachLane([&](int lane) { x[lane] = Log(x[lane]); });
}

}  // namespace

/// What does not depend on the audio. Threads share it.
struct Fbank::Tables {
  /// One call's memory.
  struct Buffers {
    std::vector<float> scratch;
    std::vector<Lanes> signal;
    std::vector<Lanes> power;
    std::vector<Lanes> bins;
    std::vector<Lanes> cepstra;
  };

  Tables(const FbankOptions& base, const FbankVariant& changes)
      : options(base),
        variant(changes),
        framer(Samples(options.frame_length_ms, options.sample_rate),
               Samples(options.frame_shift_ms, options.sample_rate), options.snip_edges),
        window(MakeWindow(variant.window, framer.Length(), variant.blackman_coefficient)),
        spectrum(FftSize(framer.Length(), variant.round_to_power_of_two)),
        mel_banks(options.num_bins, options.low_frequency, HighFrequency(options), spectrum.NumBins(), Nyquist(options),
                  variant.warp),
        cepstral_basis(CepstralBasis(options.num_bins, variant)) {}

  int64_t Dim() const {
    return variant.cepstra ? variant.cepstra->count : options.num_bins + (variant.use_energy ? 1 : 0);
  }

  /// Turns the frames in `buffers.signal` into a vector for each column of the features.
  std::span<const Lanes> Transform(uint64_t noise_key, Buffers& buffers) const {
    const std::span frames = std::span(buffers.signal).first(framer.Length());
    if (variant.dither != 0) AddNoise(variant.dither, noise_key, frames);
    if (options.remove_dc_offset) RemoveMean(frames);
    Lanes energy{};
    if (variant.use_energy && variant.raw_energy) energy = Energy(frames);
    EmphasiseAndWindow(options.preemphasis, window, frames);
    if (variant.use_energy && !variant.raw_energy) energy = Energy(frames);
    TakeLog(std::max(kLeastEnergy, variant.energy_floor), energy);

    std::fill(buffers.signal.begin() + framer.Length(), buffers.signal.end(), Lanes{});
    spectrum.Compute(buffers.signal, buffers.power);
    for (Lanes& x : std::span(buffers.power).first(variant.use_power ? 0 : spectrum.NumBins())) {
      ForEachLane([&](int lane) { x[lane] = std::sqrt(x[lane]); });
    }
    // The first place is kept for the energy.
    const std::span bins = std::span(buffers.bins).subspan(1);
    mel_banks.Apply(buffers.power, bins);
    if (variant.use_log) {
      for (Lanes& x : bins) TakeLog(kLeastEnergy, x);
    }
    for (size_t k = 0; k < cepstral_basis.size(); ++k) buffers.cepstra[k] = WeightedSum(cepstral_basis[k], bins.data());

    if (!variant.cepstra && !variant.use_energy) return bins;
    std::vector<Lanes>& columns = variant.cepstra ? buffers.cepstra : buffers.bins;
    if (variant.use_energy) columns.front() = energy;
    if (variant.htk_compatible) std::rotate(columns.begin(), columns.begin() + 1, columns.end());
    return columns;
  }

  /// Gives `transform(first frame, buffers)` each group of frames, and gathers the `cols` vectors that it returns.
  template <class Step>
  FeatureMatrix MapFrames(SampleSpan samples, int64_t cols, const Step& transform) const {
    const int64_t rows = framer.NumFrames(std::visit([](auto span) { return std::ssize(span); }, samples));
    FeatureMatrix features{rows, cols, std::vector<float>(rows * cols)};
    Buffers buffers{{},
                    std::vector<Lanes>(2L * spectrum.NumBins()),
                    std::vector<Lanes>(2L * spectrum.NumBins()),
                    std::vector<Lanes>(options.num_bins + 1),
                    std::vector<Lanes>(cepstral_basis.size())};
    // It stays on this thread, because callers run a clip on each.
    ParallelFor((rows + kLanes - 1) / kLanes, /*work=*/0, [&](int64_t group) {
      const int64_t first = group * kLanes;
      std::visit([&](auto span) { framer.Cut(span, first, buffers.signal, buffers.scratch); }, samples);
      const std::span<const Lanes> columns = transform(first, buffers);
      Transpose(columns.front().data(), kLanes, cols, std::min<int64_t>(kLanes, rows - first),
                &features.values[first * cols], cols);
    });
    return features;
  }

  FbankOptions options;
  FbankVariant variant;
  Framer framer;
  std::vector<float> window;
  PowerSpectrum spectrum;
  MelBanks mel_banks;
  std::vector<std::vector<float>> cepstral_basis;
};

Fbank::Fbank(const FbankOptions& options, const FbankVariant& variant)
    : tables_(std::make_shared<Tables>(Validated(options, variant), variant)) {}

const FbankOptions& Fbank::Options() const { return tables_->options; }

int64_t Fbank::NumFrames(int64_t num_samples) const { return tables_->framer.NumFrames(num_samples); }

int Fbank::BinsBelow(float frequency) const {
  const float bin_width = Nyquist(Options()) / static_cast<float>(tables_->spectrum.NumBins());
  return tables_->mel_banks.CountBelow(static_cast<int>(frequency / bin_width) + 1);
}

FeatureMatrix Fbank::ComputeSeeded(SampleSpan samples, uint64_t seed) const {
  const Tables& tables = *tables_;
  return tables.MapFrames(samples, tables.Dim(), [&](int64_t first, Tables::Buffers& buffers) {
    return tables.Transform(SplitMix(seed, first), buffers);
  });
}

std::vector<float> Fbank::LogEnergies(std::span<const float> samples) const {
  const auto log_energy = [&tables = *tables_](int64_t /*first*/, Tables::Buffers& buffers) {
    const std::span frames = std::span(buffers.signal).first(tables.framer.Length());
    if (tables.options.remove_dc_offset) RemoveMean(frames);
    Lanes& energy = buffers.bins.front() = Energy(frames);
    ForEachLane([&](int lane) { energy[lane] *= 32768.0F * 32768.0F; });
    TakeLog(kLeastEnergy, energy);
    return std::span<const Lanes>(&energy, 1);
  };
  return tables_->MapFrames(samples, 1, log_energy).values;
}

}  // namespace senone
