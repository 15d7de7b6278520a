#pragma once

#include <functional>
#include <memory>

#include "cudamatrix/device.h"

namespace senone {

struct GraphRecord;

/// Runs one fixed sequence of operations many times. On a GPU the sequence becomes a graph, which the host starts
/// with a single call.
class Replayer {
 public:
  /// `work` must launch the same operations on the same memory every time, never wait for the device, and run no
  /// other Replayer.
  Replayer(Device& device, std::function<void()> work);

  void Run();

 private:
  Device& device_;
  std::function<void()> work_;
  bool has_run_ = false;
  std::function<void()> graph_;
  std::shared_ptr<GraphRecord> record_;
};

}  // namespace senone
