#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "src/corpus/corpus.h"
#include "src/model/front-end.h"
#include "src/training/feature-store.h"

namespace senone {

/// An utterance, or a piece of a long one, that is ready to learn from.
struct Example {
  /// Longer ones are skipped: CTC's memory grows with the square of the length.
  static constexpr double kMaxSeconds = 120;

  struct Version {
    FeatureStore::Entry features;
    /// An index among the speeds.
    int32_t speed;
  };

  const FeatureStore::Entry& AsRecorded() const { return versions.front().features; }

  const Utterance* utterance = nullptr;
  double seconds = 0;
  /// 0 for stored features.
  int sample_rate = 0;
  /// As recorded, then augmented.
  std::vector<Version> versions = {};
  std::vector<int32_t> labels = {};
};

/// Moves about `share` of the speech, and at most an hour, to the result: whole speakers where there are enough of
/// them. The choice depends on the examples alone. Too few examples give none.
std::vector<Example> HoldOut(std::vector<Example>& examples, double share);

/// Sets the front end's mean and scale from a sample of the examples.
void EstimateNormalization(std::span<const Example> examples, const FeatureStore& store, FrontEnd& front_end);

double TotalSeconds(std::span<const Example> examples);

}  // namespace senone
