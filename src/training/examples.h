#pragma once

#include <cstdint>
#include <ranges>
#include <vector>

#include "src/corpus/corpus.h"
#include "src/io/text-list.h"
#include "src/model/front-end.h"
#include "src/training/feature-store.h"
#include "src/training/label-store.h"

namespace senone {

/// An utterance, or a piece of a long one, that is ready to learn from. Memory holds one for each, so it is packed.
struct Example {
  /// Longer ones are skipped: CTC's memory grows with the square of the length.
  static constexpr double kMaxSeconds = 120;
  static constexpr int64_t kMaxFrames = (1 << 18) - 1;

  FeatureStore::Entry AsRecorded() const { return Trimmed({offset, frames}); }
  FeatureStore::Entry Trimmed(FeatureStore::Entry version) const {
    return version.Range(cut_before, version.frames - cut);
  }

  /// Of its versions in the feature store, which lie in a row.
  int64_t offset : 39 = 0;
  /// Of the first, which is as recorded.
  int64_t frames : 19 = 0;
  /// The index of the highest speed that leaves frames enough for its labels.
  uint64_t fastest : 5 = 0;
  /// Whether its other versions are left to an Augmenter.
  bool deferred : 1 = false;
  LabelStore::Entry labels = {};
  /// An index into the corpus.
  uint32_t utterance : 28 = 0;
  /// Frames that have no label, and how many of them are at the start.
  uint32_t cut : 3 = 0;
  uint32_t cut_before : 1 = 0;
  float seconds = 0;
};
static_assert(sizeof(Example) == 24);

/// Examples of one corpus, in its order.
struct Examples {
  Utterance UtteranceOf(const Example& example) const { return (*corpus)[example.utterance]; }
  /// That of each example.
  auto Utterances() const {
    return all | std::views::transform([this](const Example& example) { return UtteranceOf(example); });
  }
  /// They must all have one.
  TextList Transcripts() const;
  double Seconds() const;
  bool empty() const { return all.empty(); }
  /// Puts them in order.
  void Sort();

  const Corpus* corpus = nullptr;
  std::vector<Example> all = {};
};

/// Moves about `share` of the speech, and at most an hour, to the result: whole speakers where there are enough of
/// them. The choice depends on the examples alone. Too few examples give none.
Examples HoldOut(Examples& examples, double share);

/// Sets the front end's mean and scale from a sample of the examples, whose audio had rates up to `highest_rate`.
void EstimateNormalization(const Examples& examples, const FeatureStore& store, int highest_rate, FrontEnd& front_end);

}  // namespace senone
