#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <span>

#include "src/cluster/ranks.h"
#include "src/features/feature-matrix.h"
#include "src/io/scratch-file.h"

namespace senone {

/// Features of one width, on disk. Any thread may use it.
class FeatureStore {
 public:
  /// Log filterbanks have a known range, so 16 bits keep them to 0.001. A network's own activations need
  /// no more than bf16. Other features are kept exactly.
  enum class Coding : uint8_t { kLogFilterbank, kBf16, kFloat };

  /// What an Example can address.
  static constexpr int64_t kMostFrames = int64_t{1} << 38U;

  struct Entry {
    /// In frames.
    int64_t offset = 0;
    int64_t frames = 0;

    Entry Range(int64_t first, int64_t count) const { return {offset + first, count}; }
  };

  FeatureStore(const std::filesystem::path& folder, Coding coding, int64_t dim)
      : file_(folder, "the training features"), coding_(coding), dim_(dim) {}

  /// Before any entry is made. The ranks on this machine can then read each other's entries. Gives false, and changes
  /// nothing, if there are no others or they cannot.
  bool ShareInMachine(const Ranks& ranks);

  Entry Reserve(int64_t frames) { return {first_frame_ + file_.Reserve(frames), frames}; }
  /// The features are cut, or repeated, to fit the entry.
  void Write(const Entry& entry, FeatureMatrix features);
  /// `values` has room for just the entry's frames.
  void Read(const Entry& entry, std::span<float> values) const;
  /// Makes all entries void, so that their room is used again.
  void Clear() { file_.Clear(); }

 private:
  ScratchFile file_;
  Coding coding_;
  int64_t dim_;
  /// If it is shared, all ranks' files. Each has an equal range of the offsets.
  std::deque<ScratchFile> shared_;
  int64_t frames_of_each_ = kMostFrames;
  int64_t first_frame_ = 0;
};

}  // namespace senone
