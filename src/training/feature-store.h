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
  };

  explicit FeatureStore(std::filesystem::path folder);
  FeatureStore(const FeatureStore&) = delete;
  FeatureStore& operator=(const FeatureStore&) = delete;
  ~FeatureStore();

  Entry Add(const FeatureMatrix& features);
  /// `values` has the size of the matrix that was added.
  void Read(const Entry& entry, std::span<float> values) const;

 private:
  [[noreturn]] void Fail(const char* action) const;

  std::filesystem::path folder_;
  int file_;
  std::atomic<int64_t> size_ = 0;
};

}  // namespace senone
