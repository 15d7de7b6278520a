#include "src/extraction/kaldi-resample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "cudamatrix/cpu/parallel.h"

namespace senone {
namespace {

using std::numbers::pi;

/// Of the sinc, on each side.
constexpr double kZeros = 6;
constexpr int kVector = 8;

/// In cycles for each input sample.
double Cutoff(int from_rate, int to_rate) { return 0.99 * 0.5 * std::min(from_rate, to_rate) / from_rate; }

/// A sinc under a Hann window. `distance` is in input samples.
double Weight(double cutoff, double distance) {
  const double angle = 2 * pi * cutoff * distance;
  if (std::abs(angle) >= pi * kZeros) return 0;
  return cutoff * (1 + std::cos(angle / kZeros)) * (angle == 0 ? 1 : std::sin(angle) / angle);
}

}  // namespace

KaldiResampler::KaldiResampler(int from_rate, int to_rate)
    : period_in_(from_rate / std::gcd(from_rate, to_rate)),
      period_out_(to_rate / std::gcd(from_rate, to_rate)),
      reach_(static_cast<int64_t>(kZeros / (2 * Cutoff(from_rate, to_rate)))),
      taps_((2 * reach_ + 1 + kVector) / kVector * kVector) {
  for (int64_t phase = 0; phase < period_out_; ++phase) {
    const double fraction = static_cast<double>(phase * period_in_ % period_out_) / static_cast<double>(period_out_);
    for (int64_t tap = 0; tap < taps_; ++tap) {
      weights_.push_back(
          static_cast<float>(Weight(Cutoff(from_rate, to_rate), static_cast<double>(tap - reach_) - fraction)));
    }
  }
}

std::vector<float> KaldiResampler::Apply(std::span<const int16_t> samples) const {
  std::vector<float> padded(reach_ + samples.size() + taps_);
  std::ranges::copy(samples, padded.begin() + reach_);
  std::vector<float> resampled((std::ssize(samples) * period_out_ + period_in_ - 1) / period_in_);
  // A phase at a time, within a block that stays in the cache.
  const int64_t block = period_out_ * (1 + 4096 / period_out_);
  ParallelFor((std::ssize(resampled) + block - 1) / block, /*work=*/0, [&](int64_t index) {
    const int64_t end = std::min(std::ssize(resampled), (index + 1) * block);
    for (int64_t phase = 0; phase < period_out_; ++phase) {
      const float* weights = &weights_[phase * taps_];
      int64_t start = (index * block + phase) * period_in_ / period_out_;
      for (int64_t out = index * block + phase; out < end; out += period_out_, start += period_in_) {
        std::array<float, kVector> sums{};
        for (int64_t tap = 0; tap < taps_; tap += kVector) {
#pragma omp simd
          for (int i = 0; i < kVector; ++i) sums[i] += weights[tap + i] * padded[start + tap + i];
        }
        resampled[out] = ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
      }
    }
  });
  return resampled;
}

}  // namespace senone
