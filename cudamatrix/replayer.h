#pragma once

#include <functional>
#include <memory>

#include "cudamatrix/device.h"

namespace senone {

/// Runs one fixed sequence of operations many times. On a GPU the sequence becomes a graph, which the host starts
/// with a single call.
class Replayer {
 public:
  /// `work` must launch the same operations on the same memory every time, and never wait for the device.
  Replayer(Device& device, std::function<void()> work) : device_(device), work_(std::move(work)) {}

  void Run();

 private:
  std::function<void()> Capture(Profiler::Timeline* timeline);

  Device& device_;
  std::function<void()> work_;
  bool has_run_ = false;
  std::function<void()> graph_;
  std::function<void()> timed_graph_;
  std::shared_ptr<Profiler::Timeline> timeline_;
};

}  // namespace senone
