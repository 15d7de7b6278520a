#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace senone {

/// Keeps freed blocks for reuse, because a GPU's own allocator waits for all queued work. A block may be reused while
/// work on it is still queued: a device runs its work in order, so the next user comes after.
class MemoryPool {
 public:
  static constexpr size_t kAlignment = 256;

  struct Returner {
    MemoryPool* pool;
    size_t bytes;
    void operator()(std::byte* block) const { pool->Return(block, bytes); }
  };
  /// Goes back to the pool when destroyed.
  using Block = std::unique_ptr<std::byte, Returner>;

  /// `allocate` gives null when there is too little memory. `name` is for that error.
  MemoryPool(std::string name, std::function<void*(size_t)> allocate, std::function<void(void*)> release);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  /// The contents are undefined. Zero bytes give a null block.
  Block Allocate(size_t bytes);
  /// Blocks in use and kept never add up to more than this.
  void SetLimit(size_t bytes);
  size_t BytesInUse();
  size_t PeakBytes() const { return peak_; }
  /// The most that was in use at once since ResetRecentPeak.
  size_t RecentPeakBytes();
  void ResetRecentPeak();

 private:
  void Return(std::byte* block, size_t bytes);
  void ReleaseSpare();

  std::string name_;
  std::function<void*(size_t)> allocate_;
  std::function<void(void*)> release_;
  std::mutex mutex_;
  std::multimap<size_t, std::byte*> spare_;
  size_t limit_ = SIZE_MAX;
  size_t spare_bytes_ = 0;
  size_t in_use_ = 0;
  size_t peak_ = 0;
  size_t recent_peak_ = 0;
};

}  // namespace senone
