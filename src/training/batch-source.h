#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "nnet/batch.h"
#include "src/augmentation/spec-augment.h"
#include "src/training/example-store.h"

namespace senone {

/// One use of an example.
struct Draw {
  const Example* example;
  FeatureStore::Entry features;
  LabelStore::Entry labels;
  uint64_t augmentation_seed = 0;
  /// Whether the augmenter computes its features.
  bool deferred = false;
};
using Draws = std::vector<Draw>;

/// Of training's batches, in rows of the network's input.
struct BatchSizes {
  int64_t batch = 0;
  /// If set, examples are cut into chunks this long, and have a label for each speed.
  std::optional<int64_t> chunk = {};
  /// Over this many epochs, the share of the examples that come in all their versions rises from none.
  int phase_in_epochs = 0;
};

/// Time for the augmenter to keep ahead of a GPU, in a small part of a long run.
inline int PhaseInEpochs(int epochs) { return std::min(epochs / 2, 6); }

class BatchSource;

/// The batches of an epoch, in 4 bytes for each draw.
class Epoch {
 public:
  size_t size() const { return starts_.size() - 1; }
  Draws operator[](size_t step) const;

 private:
  friend class BatchSource;

  Draws DrawsBetween(size_t begin, size_t end) const;

  const BatchSource* source_ = nullptr;
  uint64_t key_ = 0;
  /// The examples from this index on come as recorded.
  size_t augmented_ = 0;
  /// An example's index for each draw.
  std::vector<uint32_t> order_;
  std::vector<size_t> starts_{0};
};

/// Turns examples into batches. It is immutable, so threads may fill batches at once.
class BatchSource {
 public:
  /// The arguments must outlive it.
  BatchSource(const Network& network, const FrontEnd& front_end, const ExampleStore& store, const Examples& examples,
              const BatchSizes& sizes = {});

  const Network& network() const { return network_; }
  const FrontEnd& front_end() const { return front_end_; }

  /// Each example once, or as many random chunks as fit in it, each time in one of its versions. One that is shorter
  /// than a chunk comes once, whole. The result depends only on the arguments, and must not outlive the source.
  Epoch Shuffled(uint32_t seed, int epoch) const;
  /// Each example as recorded, in batches of about `rows`.
  std::vector<Draws> InOrder(int64_t rows) const;
  /// Large enough for each of those.
  BatchShape LargestInOrder(int64_t rows) const;

  BatchShape ShapeOf(const Draws& draws) const;
  /// Waits for versions that are still being computed. Frames that are too few for the network are repeated.
  /// `augmentation` may be null.
  void Fill(const Draws& draws, const SpecAugmentOptions* augmentation, Batch& batch) const;

 private:
  friend class Epoch;

  Draw MakeDraw(uint32_t index, bool augmented, uint64_t random) const;
  std::vector<int64_t> FramesOf(const Draws& draws) const;

  const Network& network_;
  const FrontEnd& front_end_;
  const ExampleStore& store_;
  std::span<const Example> examples_;
  BatchSizes sizes_;
  int64_t fewest_frames_;
};

}  // namespace senone
