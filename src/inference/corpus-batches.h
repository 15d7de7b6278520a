#pragma once

#include <functional>
#include <optional>
#include <span>

#include "nnet/batch.h"
#include "src/corpus/utterance-audio.h"
#include "src/features/feature-matrix.h"

namespace senone {

/// The input rows of a batch outside training: enough to keep a GPU busy, or few enough to stay near a CPU's cache.
inline int64_t InferenceBatchRows(const Device& device) { return device.properties().is_gpu ? 32768 : 4096; }

/// The network's input for an utterance, or for a piece of one.
struct Piece {
  size_t utterance;
  FeatureMatrix features;
  int64_t speech_frames = 0;
};

/// What to do with a corpus's audio.
struct CorpusVisitor {
  /// As RecordingReader takes it.
  std::optional<double> piece_seconds;
  /// These two run on many threads. Audio that gives no piece is left out.
  std::function<std::optional<Piece>(size_t utterance, const Audio& audio)> make_piece;
  FailureCallback on_failure;
  std::function<void(const Batch& batch, std::span<const Piece> pieces)> on_batch;
};

/// Reads the utterances and makes unlabelled batches of them. Memory holds a few recordings, or pieces, for each
/// thread.
void VisitInBatches(const Corpus& corpus, std::span<const size_t> utterances, const Network& network, Device& device,
                    const CorpusVisitor& visitor);

}  // namespace senone
