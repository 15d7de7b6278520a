#pragma once

#include <deque>
#include <future>
#include <memory>
#include <vector>

#include "src/training/dealer.h"

namespace senone {

/// Both count from 0.
struct DataPosition {
  int epoch;
  int64_t step;
};

/// One rank's parts of the training batches of one epoch after another, filled by other threads ahead of their use.
class BatchPrefetcher {
 public:
  struct Part {
    const Batch& batch;
    bool ends_step;
    StepShare share;
  };

  /// The arguments must outlive it.
  BatchPrefetcher(const BatchSource& source, const Dealer& dealer, const Loss& loss, Device& device,
                  const SpecAugmentOptions& augmentation, uint32_t seed, DataPosition start);

  /// The batch stays valid until the next call. Rethrows whatever went wrong in filling it.
  Part Next();

 private:
  struct Slot {
    std::unique_ptr<Batch> batch;
    bool ends_step;
    StepShare share;
    std::future<void> filled;  // After the batch, so that destruction waits for its thread first.
  };

  void Refill(std::unique_ptr<Batch> batch);

  const BatchSource& source_;
  const Dealer& dealer_;
  const SpecAugmentOptions& augmentation_;
  uint32_t seed_;
  int next_epoch_;
  Epoch epoch_;
  size_t position_;
  /// What is left of the batch before `position_`, from its end.
  Hand hand_;
  std::deque<Slot> slots_;
  std::unique_ptr<Batch> current_;
};

}  // namespace senone
