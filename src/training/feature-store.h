#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <span>

#include "src/features/feature-matrix.h"

namespace senone {

/// Log filterbanks in a file that has no name, so that it vanishes however the program ends. The system's cache keeps
/// a small corpus in memory, and a large one need not fit. Values are kept to 0.001. Any thread may add and read.
class FeatureStore {
 public:
  struct Entry {
    int64_t offset = 0;
    int64_t frames = 0;

    /// Some of its frames, which are `dim` wide.
    Entry Range(int64_t first, int64_t count, int64_t dim) const {
      return {offset + first * dim * int64_t{sizeof(uint16_t)}, count};
    }
  };

  explicit FeatureStore(std::filesystem::path folder);
  FeatureStore(const FeatureStore&) = delete;
  FeatureStore& operator=(const FeatureStore&) = delete;
  ~FeatureStore();

  Entry Add(const FeatureMatrix& features);
  /// `values` has room for just the entry's frames.
  void Read(const Entry& entry, std::span<float> values) const;

 private:
  [[noreturn]] void Fail(const char* action) const;

  std::filesystem::path folder_;
  int file_;
  std::atomic<int64_t> size_ = 0;
};

}  // namespace senone
