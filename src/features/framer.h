#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "src/features/lanes.h"

namespace senone {

/// Cuts audio into overlapping frames, as Kaldi does.
class Framer {
 public:
  /// In samples. Unless `snip_edges`, frames reach past the ends, where sample -1 is sample 0.
  Framer(int length, int shift, bool snip_edges) : length_(length), shift_(shift), snip_edges_(snip_edges) {}

  int Length() const { return length_; }
  int64_t NumFrames(int64_t num_samples) const {
    if (!snip_edges_) return (num_samples + shift_ / 2) / shift_;
    return num_samples < length_ ? 0 : 1 + (num_samples - length_) / shift_;
  }

  /// Puts the frames from `first` on in the lanes of `frames`. Lanes past the last frame get mirrored audio too.
  template <class Sample>
  void Cut(std::span<const Sample> samples, int64_t first, std::span<Lanes> frames, std::vector<float>& scratch) const {
    // With a row for each place within a shift, one frame is a column further than the last. So the samples that frames
    // share are turned only once.
    const int64_t cols = kLanes + ((length_ - 1) / shift_ + 3) / 4 * 4;
    const int64_t count = cols * shift_;
    scratch.resize(2 * count);
    float* const run = scratch.data();
    float* const grid = run + count;
    CopyMirrored(samples, first * shift_ + (snip_edges_ ? 0 : shift_ / 2 - length_ / 2), {run, grid});
    Transpose(run, shift_, cols, shift_, grid, cols);
    for (int start = 0, col = 0; start < length_; start += shift_, ++col) {
      for (int64_t row = 0; row < std::min(shift_, length_ - start); ++row) {
        ForEachLane([&](int lane) { frames[start + row][lane] = grid[row * cols + col + lane]; });
      }
    }
  }

 private:
  template <class Sample>
  static void CopyMirrored(std::span<const Sample> samples, int64_t start, std::span<float> to) {
    const int64_t size = std::ssize(samples);
    for (int64_t done = 0; done < std::ssize(to);) {
      const int64_t phase = ((start + done) % (2 * size) + 2 * size) % (2 * size);
      const int64_t count = std::min(size - phase % size, std::ssize(to) - done);
      if (phase < size) {
        std::copy_n(samples.begin() + phase, count, to.begin() + done);
      } else {
        std::copy_n(samples.rbegin() + (phase - size), count, to.begin() + done);
      }
      done += count;
    }
  }

  int length_;
  int shift_;
  bool snip_edges_;
};

}  // namespace senone
