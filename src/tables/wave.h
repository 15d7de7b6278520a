#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

namespace senone {

/// A WAV file of 16-bit samples, which is how Kaldi's tables hold audio.
struct Wave {
  int sample_rate = 0;
  int channels = 0;
  /// The channels alternate.
  std::vector<int16_t> samples;
  /// The count of `samples` that the header gave. It is more than there are if the input ended early.
  int64_t promised_samples = 0;

  int64_t Length() const { return std::ssize(samples) / channels; }
  float Seconds() const { return static_cast<float>(Length()) / static_cast<float>(sample_rate); }
  /// Drops the others.
  void KeepChannel(int channel);
};

/// Leaves `in` just after the samples, where an archive's next key is; libsndfile needs to seek, and so cannot. If the
/// header has the placeholder size of a program that wrote to a pipe, the samples are all that is left.
void Read(std::istream& in, Wave& x);

}  // namespace senone
