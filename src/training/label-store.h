#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "src/io/scratch-file.h"

namespace senone {

/// Sequences of labels, on disk. Any thread may use it.
class LabelStore {
 public:
  static constexpr int64_t kLongest = (1 << 23) - 1;

  struct Entry {
    int64_t offset : 40 = 0;
    int64_t count : 24 = 0;
  };

  explicit LabelStore(const std::filesystem::path& folder) : file_(folder, "the training labels") {}

  /// At most kLongest.
  Entry Add(std::span<const int32_t> labels) {
    const Entry entry{file_.Reserve(std::ssize(labels)), std::ssize(labels)};
    file_.Write(entry.offset, labels);
    return entry;
  }

  std::vector<int32_t> Read(Entry entry) const {
    std::vector<int32_t> labels(entry.count);
    file_.Read(entry.offset, std::span(labels));
    return labels;
  }

 private:
  ScratchFile file_;
};

}  // namespace senone
