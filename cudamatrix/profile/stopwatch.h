#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "cudamatrix/device.h"

namespace senone {

/// Times stretches of a device's queue without waiting for it, and reuses its events.
class Stopwatch {
 public:
  struct Lap {
    const Event& first_event;
    /// Seconds since Start.
    double previous_end;
    double begin;
    double end;
  };
  using Reader = std::function<void(const Lap&)>;

  explicit Stopwatch(Device& device) : device_(device) {}

  /// Waits for the device.
  void Start();
  /// An event at the end of the queue.
  std::unique_ptr<Event> Mark();
  void Recycle(std::unique_ptr<Event> event) { spare_.push_back(std::move(event)); }
  /// Ends the lap that began at `begin`. This call or a later one gives it to `read`, once the device has passed it.
  void EndLap(std::unique_ptr<Event> begin, Reader read);
  /// Waits for the device, and reads all laps.
  void ReadAll();

  /// What remains of the time between two events when that of an event itself is taken out.
  double Net(double seconds) const;

 private:
  struct Pending {
    std::unique_ptr<Event> begin;
    std::unique_ptr<Event> end;
    Reader read;
  };

  void ReadOldest();

  Device& device_;
  double event_seconds_ = 0;
  // A GPU gives intervals as floats, too coarse after a few minutes, so each lap is placed from the one before.
  std::unique_ptr<Event> latest_;
  double latest_seconds_ = 0;
  std::deque<Pending> pending_;
  std::vector<std::unique_ptr<Event>> spare_;
};

/// seconds - overhead, but never nothing: the overhead is itself an estimate.
double WithoutOverhead(double seconds, double overhead);

}  // namespace senone
