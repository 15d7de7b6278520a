#include "src/training/frame-targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cudamatrix/error.h"
#include "src/tables/table-reader.h"

namespace senone {

FrameTargets::FrameTargets(const std::string& rspecifier, std::optional<int32_t> given_classes,
                           std::vector<const Corpus*> corpora, const std::filesystem::path& folder)
    : corpora_(std::move(corpora)), classes_(given_classes.value_or(0)), store_(folder) {
  size_t utterances = 0;
  for (const Corpus* corpus : corpora_) utterances += corpus->size();
  entries_.assign(utterances, {-1, 0});
  const int32_t limit = given_classes.value_or(kMostClasses);
  TableReader reader(rspecifier);
  name_ = reader.Name();
  for (std::vector<int32_t> alignment; reader.Next(alignment);) {
    for (size_t frame = 0; frame < alignment.size(); ++frame) {
      const int32_t label = alignment[frame];
      if (label < 0 || label >= limit) {
        // Read as integers, a binary posterior's first weight is huge.
        throw Error(fmt::format("{}: key '{}': frame {} has the label {}, but there are {}{} classes{}", name_,
                                reader.Key(), frame, label, given_classes ? "" : "at most ", limit,
                                label >= kMostClasses ? "; the targets must be alignments, not posteriors" : ""));
      }
      classes_ = std::max(classes_, label + 1);
    }
    if (std::ssize(alignment) > LabelStore::kLongest)
      throw Error(fmt::format("{}: key '{}' has more than {} frames", name_, reader.Key(), LabelStore::kLongest));
    const std::optional<size_t> index = IndexOf(UtteranceKeyOf(reader.Key()));
    if (index && std::exchange(entries_[*index], store_.Add(alignment)).offset >= 0)
      throw Error(fmt::format("{}: duplicate key '{}'", name_, reader.Key()));
  }
  if (classes_ < 2) throw Error(fmt::format("{}: its labels do not have two classes", name_));
}

std::optional<size_t> FrameTargets::IndexOf(std::string_view key) const {
  size_t before = 0;
  for (const Corpus* corpus : corpora_) {
    if (const std::optional<size_t> index = corpus->Find(key)) return before + *index;
    before += corpus->size();
  }
  return std::nullopt;
}

}  // namespace senone
