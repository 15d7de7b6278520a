#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace senone {

/// For each frame, some ids with a weight each. "[ 7 0.9 8 0.1 ] [ 2 1 ]" has the offsets 0, 2 and 3.
struct Posterior {
  struct Entry {
    int32_t id;
    float weight;

    bool operator==(const Entry&) const = default;
  };

  /// Each frame has its label, with weight 1.
  static Posterior OfAlignment(std::span<const int32_t> labels) {
    Posterior posterior;
    for (const int32_t label : labels) {
      posterior.entries.push_back({label, 1});
      posterior.EndFrame();
    }
    return posterior;
  }

  int64_t NumFrames() const { return std::ssize(offsets) - 1; }
  std::span<const Entry> Frame(int64_t frame) const {
    return {entries.begin() + offsets[frame], entries.begin() + offsets[frame + 1]};
  }
  /// Makes a frame of the entries added since the last one.
  void EndFrame() { offsets.push_back(std::ssize(entries)); }

  bool operator==(const Posterior&) const = default;

  /// Where each frame's entries begin, and then their count.
  std::vector<int64_t> offsets{0};
  std::vector<Entry> entries;
};

}  // namespace senone
