#include "src/training/batch-prefetcher.h"

#include <algorithm>
#include <utility>

namespace senone {

BatchPrefetcher::BatchPrefetcher(const BatchSource& source, const Dealer& dealer, const Loss& loss, Device& device,
                                 const SpecAugmentOptions& augmentation, uint32_t seed, DataPosition start)
    : source_(source),
      dealer_(dealer),
      augmentation_(augmentation),
      seed_(seed),
      next_epoch_(start.epoch + 1),
      epoch_(source.Shuffled(seed, start.epoch)),
      position_(start.step) {
  // A GPU's step can be several times shorter than filling its batch. The CPU's never is.
  const int ahead = device.properties().is_gpu ? 8 : 2;
  for (int i = 0; i < ahead; ++i) Refill(std::make_unique<Batch>(source.network(), &loss, device));
}

void BatchPrefetcher::Refill(std::unique_ptr<Batch> batch) {
  std::vector<Draws>& parts = hand_.parts;
  if (parts.empty()) {
    if (position_ == epoch_.size()) {
      epoch_ = {};  // So that memory never holds two.
      epoch_ = source_.Shuffled(seed_, next_epoch_++);
      position_ = 0;
    }
    hand_ = dealer_.Deal(epoch_[position_++]);
    std::ranges::reverse(parts);
  }
  auto fill = [this, target = batch.get(), draws = std::move(parts.back())] {
    source_.Fill(draws, &augmentation_, *target);
  };
  parts.pop_back();
  slots_.push_back({std::move(batch), parts.empty(), hand_.share, std::async(std::launch::async, std::move(fill))});
}

BatchPrefetcher::Part BatchPrefetcher::Next() {
  if (current_ != nullptr) Refill(std::move(current_));
  Slot slot = std::move(slots_.front());
  slots_.pop_front();
  slot.filled.get();
  current_ = std::move(slot.batch);
  return {*current_, slot.ends_step, slot.share};
}

}  // namespace senone
