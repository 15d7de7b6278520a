#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "src/corpus/corpus.h"
#include "src/training/label-store.h"

namespace senone {

/// A class for each frame of each utterance, on disk.
class FrameTargets {
 public:
  static constexpr int32_t kMostClasses = 1'000'000;

  /// Reads a table of alignments, and keeps in `folder` those of the `corpora`, which must outlive it. Without
  /// `given_classes`, the largest label is the last class. Throws, naming the key, if a label is out of range.
  FrameTargets(const std::string& rspecifier, std::optional<int32_t> given_classes, std::vector<const Corpus*> corpora,
               const std::filesystem::path& folder);

  /// For messages.
  const std::string& Name() const { return name_; }
  int32_t Classes() const { return classes_; }
  bool Has(std::string_view key) const { return entries_[IndexOf(key).value()].offset >= 0; }
  std::vector<int32_t> Read(std::string_view key) const { return store_.Read(entries_[IndexOf(key).value()]); }

 private:
  /// Among the utterances of one corpus after another.
  std::optional<size_t> IndexOf(std::string_view key) const;

  std::vector<const Corpus*> corpora_;
  std::string name_;
  int32_t classes_;
  LabelStore store_;
  /// An utterance without targets has a negative offset.
  std::vector<LabelStore::Entry> entries_;
};

}  // namespace senone
