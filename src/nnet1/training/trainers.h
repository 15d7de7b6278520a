#pragma once

#include "src/nnet1/training/epoch.h"
#include "src/nnet1/training/frame-shuffler.h"

// The ways in which Kaldi's nnet1 trainers make their batches. Each runs one epoch.

namespace senone {

void TrainOnShuffledFrames(const EpochRequest& request, ShufflerOptions options, Device& device, ElementType precision);

/// One at a time in their order, or in groups of like length.
void TrainOnWholeUtterances(const EpochRequest& request, std::optional<LengthGroupLimits> groups, Device& device,
                            ElementType precision);

struct StreamOptions {
  int streams = 4;
  /// Of each stream in a batch.
  int frames = 20;
};

/// Each stream takes one utterance after another. An LSTM's state passes from batch to batch, and its gradient does
/// not.
void TrainOnStreams(const EpochRequest& request, const StreamOptions& options, Device& device, ElementType precision);

}  // namespace senone
