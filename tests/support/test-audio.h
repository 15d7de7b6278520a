#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace senone {

/// A sine wave of amplitude 0.5.
std::vector<float> Tone(double frequency, double sample_rate, size_t num_samples);

/// The bytes of a mono 16-bit WAV file.
std::string WavBytes(std::span<const float> samples, int sample_rate);

}  // namespace senone
