#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "src/augmentation/sound-folder.h"

namespace senone {

/// Convolves with an impulse response. The result keeps the speech's length and power, and its timing: the response's
/// peak, which is the direct path, has no delay.
std::vector<float> Reverberate(std::span<const float> speech, std::span<const float> response);

/// Adds `noise`, from `offset` on and repeated as needed, at a signal-to-noise ratio in decibels.
void AddNoise(std::span<const float> noise, size_t offset, double snr, std::span<float> speech);

struct CorruptionOptions {
  std::optional<std::filesystem::path> noise_folder;
  std::optional<std::filesystem::path> reverb_folder;
  /// In decibels.
  double min_snr = 5;
  double max_snr = 20;
  /// For each utterance and speed.
  int copies = 2;
};

/// Makes noisy and reverberant copies of speech. It is immutable, so threads may share it.
class Corrupter {
 public:
  Corrupter(const CorruptionOptions& options, int sample_rate, uint32_t seed);

  /// None without a folder.
  int Copies() const { return noises_.empty() && responses_.empty() ? 0 : options_.copies; }
  const Sounds& noises() const { return noises_; }
  const Sounds& responses() const { return responses_; }

  /// With both folders, it adds noise, reverberation or both, equally often.
  std::vector<float> Corrupt(std::span<const float> speech, std::mt19937_64& random) const;

 private:
  CorruptionOptions options_;
  Sounds noises_;
  Sounds responses_;
};

}  // namespace senone
