#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "src/corpus/utterance-audio.h"
#include "src/features/feature-matrix.h"

namespace senone {

/// The columns of the corpus's first matrix that has any.
int64_t StoredFeatureDim(const Corpus& corpus);

struct StoredFeatureOptions {
  /// If open, that of the first matrix.
  std::optional<int64_t> dim;
  /// Without this, or without the corpus's `vad.scp`, every frame is speech.
  bool read_speech = false;
  /// Longer utterances come in equal pieces of about this length.
  std::optional<int64_t> piece_frames = {};
  /// Whether an archive that is missing or damaged, or a matrix of another width, only fails its utterance.
  bool survive_damage = false;
};

/// It gets at least one frame, and for each whether it is speech.
using FeatureCallback = std::function<void(size_t utterance, FeatureMatrix features, const std::vector<bool>& speech)>;

/// Reads `utterances` of a corpus of stored features, in their order.
void ForEachStoredUtterance(const Corpus& corpus, std::span<const size_t> utterances,
                            const StoredFeatureOptions& options, const FeatureCallback& on_features,
                            const FailureCallback& on_failure);

}  // namespace senone
