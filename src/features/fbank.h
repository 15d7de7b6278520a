#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "src/features/feature-matrix.h"
#include "src/features/mel-banks.h"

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

/// The rest of Kaldi's options. Senone's own models keep these defaults, so their files do not hold them.
struct FbankVariant {
  struct Cepstra {
    int count;
    float lifter;
  };

  float dither = 0;  ///< The deviation of Gaussian noise, on the samples' own scale.
  std::string window = "povey";
  float blackman_coefficient = 0.42F;
  bool round_to_power_of_two = true;
  FrequencyWarp warp{};
  bool use_power = true;  ///< Or else magnitudes.
  bool use_log = true;
  std::optional<Cepstra> cepstra{};  ///< Makes the features MFCCs.
  bool use_energy = false;           ///< As an added first column, or in place of the first cepstrum.
  bool raw_energy = true;            ///< Taken before pre-emphasis and the window.
  float energy_floor = 0;
  bool htk_compatible =
      false;  ///< The energy or the first cepstrum goes last, the cepstrum on the scale of the others.
};

/// Kaldi's mel filterbank and cepstra.
class Fbank {
 public:
  using SampleSpan = std::variant<std::span<const float>, std::span<const int16_t>>;

  /// Throws, naming the option and its value, if `options` are out of range.
  explicit Fbank(const FbankOptions& options = {}, const FbankVariant& variant = {});

  const FbankOptions& Options() const;

  int64_t NumFrames(int64_t num_samples) const;
  /// How many of the bins, from the lowest, hear nothing above `frequency`.
  int BinsBelow(float frequency) const;

  /// NumFrames(samples.size()) rows, from samples at the options' rate. Thread-safe.
  FeatureMatrix Compute(std::span<const float> samples) const { return ComputeSeeded(samples, 0); }
  /// The seed chooses the dither.
  FeatureMatrix ComputeSeeded(SampleSpan samples, uint64_t seed) const;
  /// For each frame, Kaldi's raw log energy, which takes samples on the scale of 16-bit integers.
  std::vector<float> LogEnergies(std::span<const float> samples) const;

 private:
  struct Tables;

  std::shared_ptr<const Tables> tables_;
};

}  // namespace senone
