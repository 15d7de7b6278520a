#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "src/corpus/corpus.h"
#include "src/corpus/skip-log.h"
#include "src/model/model.h"
#include "src/training/feature-store.h"

namespace senone {

/// An utterance that is ready to learn from.
struct Example {
  /// Longer ones are skipped: CTC's memory grows with the square of the length.
  static constexpr double kMaxSeconds = 120;

  const Utterance* utterance = nullptr;
  double seconds = 0;
  int sample_rate = 0;
  /// Its features as recorded, then at other speeds.
  std::vector<FeatureStore::Entry> versions = {};
  std::vector<int32_t> labels = {};
};

/// Reads the audio of all transcribed utterances and stores their features, as recorded and at `other_speeds`.
/// The examples point into `corpus`.
std::vector<Example> ExtractExamples(const Corpus& corpus, const FrontEnd& front_end,
                                     std::span<const double> other_speeds, FeatureStore& store, SkipLog& skips);

/// Sets the labels, and leaves out the examples and versions that have fewer frames than CTC needs for them.
void LabelExamples(const Model& model, std::vector<Example>& examples, SkipLog& skips);

/// Moves about `share` of the speech, and at most an hour, to the result: whole speakers where there are enough of
/// them. The choice depends on the examples alone. Too few examples give none.
std::vector<Example> HoldOut(std::vector<Example>& examples, double share);

/// Sets the front end's mean and scale from a sample of the examples.
void EstimateNormalization(std::span<const Example> examples, const FeatureStore& store, FrontEnd& front_end);

double TotalSeconds(std::span<const Example> examples);

}  // namespace senone
