#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace senone {

class Device;
class Event;

/// What one call of an operation must move and compute.
struct OpCost {
  const char* name;
  double bytes = 0;
  double flops = 0;
};

struct FunctionProfile {
  std::string name;
  int64_t calls = 0;
  double seconds = 0;
  double bytes = 0;
  double flops = 0;
};

/// Device time by function. It brackets work with events and reads them later, so it never drains the device's queue.
class Profiler {
 public:
  /// Bracketed operations whose times are not yet in the totals.
  struct Timeline {
    struct Entry {
      OpCost cost;
      std::unique_ptr<Event> begin;
      std::unique_ptr<Event> end;
    };
    std::vector<Entry> entries;
    /// How many runs the latest times stand for.
    int64_t runs = 0;
  };

  explicit Profiler(Device& device);
  ~Profiler();

  /// Starts from empty totals.
  void Start();
  /// Waits for the device, and gives the totals with the costliest function first.
  std::vector<FunctionProfile> Stop();
  bool Running() const { return running_; }

  /// The hook around every operation.
  template <class Work>
  void Time(const OpCost& cost, const Work& work) {
    if (current_ == nullptr) return work();
    Begin(cost);
    work();
    End();
  }

  // For graphs, whose operations are bracketed once, at capture, and run many times.
  std::shared_ptr<Timeline> NewTimeline();
  /// Sends the operations to come to `timeline`, or nowhere if it is null. Gives the one before.
  Timeline* Redirect(Timeline* timeline);
  /// Adds the timeline's latest times to the totals.
  void Collect(Timeline& timeline);

 private:
  void Begin(const OpCost& cost);
  void End();
  void Add(const Timeline::Entry& entry, int64_t runs);

  Device& device_;
  bool running_ = false;
  Timeline direct_;
  Timeline* current_ = nullptr;
  std::vector<std::shared_ptr<Timeline>> replayed_;
  std::map<std::string, FunctionProfile, std::less<>> totals_;
};

/// A table of calls, time, share, GB/s and GFLOP/s.
std::string ProfileTable(const std::vector<FunctionProfile>& functions);

}  // namespace senone
