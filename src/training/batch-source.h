#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nnet/batch.h"
#include "src/features/spec-augment.h"
#include "src/training/examples.h"

namespace senone {

/// One use of an example.
struct Draw {
  const Example* example;
  FeatureStore::Entry version;
  uint64_t augmentation_seed;
};
using Draws = std::vector<Draw>;

/// Turns examples into batches. It is immutable, so threads may fill batches at once.
class BatchSource {
 public:
  /// The arguments must outlive it.
  BatchSource(const Model& model, const FeatureStore& store, std::span<const Example> examples, int64_t batch_rows)
      : model_(model), store_(store), examples_(examples), batch_rows_(batch_rows) {}

  /// Each example once, at one of its speeds, in an order that depends only on the arguments.
  std::vector<Draws> Shuffled(uint32_t seed, int epoch) const;
  /// Each example as recorded.
  std::vector<Draws> InOrder() const;

  BatchShape ShapeOf(const Draws& draws) const;
  /// `augmentation` may be null.
  void Fill(const Draws& draws, const SpecAugmentOptions* augmentation, Batch& batch) const;

 private:
  std::vector<Draws> Cut(const Draws& all) const;

  const Model& model_;
  const FeatureStore& store_;
  std::span<const Example> examples_;
  int64_t batch_rows_;
};

}  // namespace senone
