#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "nnet/batch.h"
#include "src/corpus/utterance-audio.h"
#include "src/model/front-end.h"

namespace senone {

/// The input rows of a batch outside training: enough to keep a GPU busy, or few enough to stay near a CPU's cache.
inline int64_t InferenceBatchRows(const Device& device, const FrontEnd& front_end) {
  return front_end.FramesIn(device.properties().is_gpu ? 327.68 : 40.96);
}

/// The network's input for an utterance, or for a piece of one.
struct Piece {
  size_t utterance;
  FeatureMatrix features;
  int64_t speech_frames = 0;
  EnergySummary energies;
  /// Stored features tell it only if the pieces overlap.
  PiecePlace place;
};

/// How a corpus becomes pieces.
struct PieceOptions {
  /// As RecordingReader takes them.
  std::optional<double> piece_seconds;
  double overlap_seconds = 0;
  /// Features are made until there are this many, and then go to the network together.
  double group_seconds = 1310.72;
  /// An utterance with fewer fails.
  int64_t fewest_frames = 1;
  /// It runs on many threads, and beside the other callbacks.
  FailureCallback on_failure;
};

using GroupCallback = std::function<void(std::vector<Piece> pieces)>;
using BatchCallback = std::function<void(const Batch& batch, std::span<const Piece> pieces)>;

/// Reads the utterances and takes them through the front end. Each group is in the order of its utterances. Memory
/// holds one group, and a few recordings or pieces for each thread.
void VisitInGroups(const Corpus& corpus, std::span<const size_t> utterances, const FrontEnd& front_end,
                   const PieceOptions& options, const GroupCallback& on_group);

/// Cuts each group into unlabelled batches, in which a piece that is too short for the network is repeated. Their
/// pieces keep their shape, but not their values. For a GPU, memory holds up to three groups.
void VisitInBatches(const Corpus& corpus, std::span<const size_t> utterances, const FrontEnd& front_end,
                    const PieceOptions& options, const Network& network, Device& device, const BatchCallback& on_batch);

}  // namespace senone
