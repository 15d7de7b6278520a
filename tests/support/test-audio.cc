#include "tests/support/test-audio.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace senone {
namespace {

std::string LittleEndian(uint64_t value, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

std::string Chunk(const std::string& id, const std::string& body) { return id + LittleEndian(body.size(), 4) + body; }

}  // namespace

std::vector<float> Tone(double frequency, double sample_rate, size_t num_samples) {
  std::vector<float> samples(num_samples);
  const double step = 2 * std::numbers::pi * frequency / sample_rate;
  for (size_t i = 0; i < num_samples; ++i)
    samples[i] = static_cast<float>(0.5 * std::sin(step * static_cast<double>(i)));
  return samples;
}

std::string WavBytes(std::span<const float> samples, int sample_rate) {
  constexpr uint64_t kPcm = 1;
  constexpr uint64_t kChannels = 1;
  constexpr uint64_t kFrameBytes = 2;
  const std::string format = LittleEndian(kPcm, 2) + LittleEndian(kChannels, 2) + LittleEndian(sample_rate, 4) +
                             LittleEndian(sample_rate * kFrameBytes, 4) + LittleEndian(kFrameBytes, 2) +
                             LittleEndian(8 * kFrameBytes, 2);
  std::string data;
  for (const float sample : samples) data += LittleEndian(std::clamp(std::lround(sample * 32768), -32768L, 32767L), 2);
  return Chunk("RIFF", "WAVE" + Chunk("fmt ", format) + Chunk("data", data));
}

}  // namespace senone
