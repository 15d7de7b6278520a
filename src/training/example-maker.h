#pragma once

#include <functional>
#include <optional>
#include <string>

#include "src/corpus/skip-log.h"
#include "src/training/frozen-convolutions.h"
#include "src/training/versions.h"

namespace senone {

/// How utterances become examples.
struct Extraction {
  /// Why an utterance is of no use to the task, if it is not.
  std::function<std::optional<std::string>(const Utterance&)> find_flaw;
  /// Longer utterances give an example for each piece. Without this, those past Example::kMaxSeconds are skipped.
  std::optional<double> piece_seconds = {};
  Versions versions = {};
  /// If not null, the features are the output of these.
  FrozenConvolutions* convolutions = nullptr;
  /// If not null, those on this machine share the store, and each reads some of the utterances.
  const Ranks* sharers = nullptr;
};

/// Of the audio or the features that were read.
struct SpeechSummary {
  /// 0 for stored features.
  int highest_rate = 0;
  uint32_t digest = 0;
};

/// Reads the corpus of `examples` once, and fills them. It defers the augmented versions of audio that is cheap to read
/// again.
SpeechSummary MakeExamples(const Extraction& extraction, const FrontEnd& front_end, FeatureStore& store, SkipLog& skips,
                           Examples& examples);

}  // namespace senone
