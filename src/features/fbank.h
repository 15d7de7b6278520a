#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "src/features/feature-matrix.h"

namespace senone {

/// The defaults are the features that sherpa-onnx computes, so that exported models run there unchanged.
struct FbankOptions {
  int sample_rate = 16000;
  int num_bins = 80;
  float frame_length_ms = 25;
  float frame_shift_ms = 10;
  float low_frequency = 20;     ///< In Hz.
  float high_frequency = -400;  ///< In Hz; zero or less counts down from the Nyquist frequency.
  float preemphasis = 0.97F;
  bool remove_dc_offset = true;
  bool snip_edges = false;  ///< Keep only frames that lie wholly inside the audio, instead of mirroring its edges.

  bool operator==(const FbankOptions&) const = default;
};

/// Kaldi's log-mel filterbank, with a Povey window and no dither.
class Fbank {
 public:
  /// Throws, naming the option and its value, if `options` are out of range.
  explicit Fbank(const FbankOptions& options = {});

  const FbankOptions& Options() const { return options_; }

  int64_t NumFrames(int64_t num_samples) const;
  /// How many of the bins, from the lowest, hear nothing above `frequency`.
  int BinsBelow(float frequency) const;

  /// NumFrames(samples.size()) rows of num_bins, from samples at the options' rate. Thread-safe.
  FeatureMatrix Compute(std::span<const float> samples) const;
  /// For each frame, Kaldi's raw log energy, which takes samples on the scale of 16-bit integers.
  std::vector<float> LogEnergies(std::span<const float> samples) const;

 private:
  struct Tables;

  FbankOptions options_;
  std::shared_ptr<const Tables> tables_;
};

}  // namespace senone
