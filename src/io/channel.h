#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace senone {

/// Passes items in order from one thread to another. Either side may close it.
template <class Item>
class Channel {
 public:
  using Clock = std::chrono::steady_clock;

  /// Push waits while the items inside weigh `capacity` or more.
  explicit Channel(int64_t capacity) : capacity_(capacity) {}

  /// False, and the item is lost, if the channel is closed.
  bool Push(Item item, int64_t weight = 1) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || weight_ < capacity_; });
    if (closed_) return false;
    items_.emplace_back(std::move(item), weight);
    weight_ += weight;
    changed_.notify_all();
    return true;
  }

  /// Empty once the channel is closed and drained, or if nothing has come by the deadline.
  std::optional<Item> Pop(std::optional<Clock::time_point> deadline = std::nullopt) {
    std::unique_lock lock(mutex_);
    const auto ready = [&] { return closed_ || !items_.empty(); };
    if (deadline) {
      changed_.wait_until(lock, *deadline, ready);
    } else {
      changed_.wait(lock, ready);
    }
    if (items_.empty()) return std::nullopt;
    std::optional<Item> item(std::move(items_.front().first));
    weight_ -= items_.front().second;
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  /// Closes a channel on leaving a scope, however that happens, so that the other side never waits for ever.
  class Closer {
   public:
    explicit Closer(Channel& channel) : channel_(channel) {}
    Closer(const Closer&) = delete;
    Closer& operator=(const Closer&) = delete;
    ~Closer() { channel_.Close(); }

   private:
    Channel& channel_;
  };

 private:
  int64_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<Item, int64_t>> items_;
  int64_t weight_ = 0;
  bool closed_ = false;
};

}  // namespace senone
