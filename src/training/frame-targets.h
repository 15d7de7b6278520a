#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace senone {

/// A class for each frame of each utterance.
struct FrameTargets {
  static constexpr int32_t kMostClasses = 1'000'000;

  /// Reads a table of alignments. Without `given_classes`, the largest label is the last class. Throws, naming the key,
  /// if a label is out of range.
  FrameTargets(const std::string& rspecifier, std::optional<int32_t> given_classes);

  /// For messages.
  std::string name;
  int32_t classes = 0;
  std::unordered_map<std::string, std::vector<int32_t>> labels;
};

}  // namespace senone
