#include "cudamatrix/memory-pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cudamatrix/error.h"
#include "cudamatrix/scalar-math.h"

namespace senone {

MemoryPool::MemoryPool(std::string name, std::function<void*(size_t)> allocate, std::function<void(void*)> release)
    : name_(std::move(name)), allocate_(std::move(allocate)), release_(std::move(release)) {}

MemoryPool::~MemoryPool() { ReleaseSpare(); }

MemoryPool::Block MemoryPool::Allocate(size_t bytes) {
  if (bytes == 0) return {};
  bytes = RoundUp(bytes, kAlignment);
  const std::scoped_lock lock(mutex_);
  std::byte* block = nullptr;
  if (const auto fit = spare_.lower_bound(bytes); fit != spare_.end() && fit->first <= bytes + bytes / 4) {
    bytes = fit->first;
    block = fit->second;
    spare_bytes_ -= bytes;
    spare_.erase(fit);
  } else {
    // Ever new sizes would otherwise pile up without bound.
    if (spare_bytes_ > peak_) ReleaseSpare();
    const auto allocate = [&] {
      return in_use_ + spare_bytes_ + bytes > limit_ ? nullptr : static_cast<std::byte*>(allocate_(bytes));
    };
    block = allocate();
    if (block == nullptr) {
      ReleaseSpare();
      block = allocate();
    }
    if (block == nullptr) {
      throw Error(fmt::format("out of memory on {}: {} MiB more were needed, with {} MiB in use", name_,
                              CeilDiv(bytes, 1U << 20U), in_use_ >> 20U));
    }
  }
  in_use_ += bytes;
  peak_ = std::max(peak_, in_use_);
  recent_peak_ = std::max(recent_peak_, in_use_);
  return {block, Returner{this, bytes}};
}

void MemoryPool::SetLimit(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  limit_ = bytes;
  if (in_use_ + spare_bytes_ > limit_) ReleaseSpare();
}

size_t MemoryPool::BytesInUse() {
  const std::scoped_lock lock(mutex_);
  return in_use_;
}

size_t MemoryPool::RecentPeakBytes() {
  const std::scoped_lock lock(mutex_);
  return recent_peak_;
}

void MemoryPool::ResetRecentPeak() {
  const std::scoped_lock lock(mutex_);
  recent_peak_ = in_use_;
}

void MemoryPool::Return(std::byte* block, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  spare_.emplace(bytes, block);
  spare_bytes_ += bytes;
  in_use_ -= bytes;
}

void MemoryPool::ReleaseSpare() {
  for (const auto& [bytes, block] : spare_) release_(block);
  spare_.clear();
  spare_bytes_ = 0;
}

}  // namespace senone
