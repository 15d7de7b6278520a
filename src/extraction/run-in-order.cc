#include "src/extraction/run-in-order.h"

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace senone {
namespace {

/// Lets the other threads go on past a slow job, and bounds the results that wait in memory.
constexpr int kOpenJobsPerThread = 4;

/// Its waits sleep, where OpenMP's would spin: Kaldi's scripts run as many programs at once as there are cores.
class OrderedJobs {
 public:
  OrderedJobs(int threads, const std::function<Job()>& next) : next_(next), most_open_(kOpenJobsPerThread * threads) {
    for (int i = 1; i < threads; ++i) helpers_.emplace_back([this] { Help(); });
  }
  OrderedJobs(const OrderedJobs&) = delete;
  OrderedJobs& operator=(const OrderedJobs&) = delete;
  ~OrderedJobs() {
    const std::scoped_lock lock(mutex_);
    exhausted_ = true;
    changed_.notify_all();
  }

  void Lead() {
    std::unique_lock lock(mutex_);
    while (!exhausted_ || ended_ < taken_) {
      changed_.wait(lock, [this] { return endings_.contains(ended_) || CanTake(); });
      if (const auto ending = endings_.extract(ended_)) {
        lock.unlock();
        ending.mapped()();
        lock.lock();
        ++ended_;
        changed_.notify_all();
      } else {
        RunNext(lock);
      }
    }
  }

 private:
  bool CanTake() const { return !exhausted_ && !taking_ && taken_ - ended_ < most_open_; }

  void Help() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [this] { return exhausted_ || CanTake(); });
      if (exhausted_) return;
      RunNext(lock);
    }
  }

  void RunNext(std::unique_lock<std::mutex>& lock) {
    const int64_t place = taken_++;
    taking_ = true;
    lock.unlock();
    Job job;
    JobEnding ending = [] {};
    const auto attempt = [&ending](const auto& step) {
      try {
        step();
      } catch (...) {
        ending = [error = std::current_exception()] { std::rethrow_exception(error); };
      }
    };
    attempt([&] { job = next_(); });
    lock.lock();
    taking_ = false;
    exhausted_ = exhausted_ || !job;
    changed_.notify_all();
    lock.unlock();
    if (job) attempt([&] { ending = std::exchange(job, nullptr)(); });
    lock.lock();
    endings_.emplace(place, std::move(ending));
    changed_.notify_all();
  }

  const std::function<Job()>& next_;
  int most_open_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, JobEnding> endings_;
  int64_t taken_ = 0;
  int64_t ended_ = 0;
  bool taking_ = false;
  bool exhausted_ = false;
  /// Last, so that they are joined before the rest goes.
  std::vector<std::jthread> helpers_;
};

}  // namespace

void RunInOrder(int threads, const std::function<Job()>& next) { OrderedJobs(threads, next).Lead(); }

}  // namespace senone
