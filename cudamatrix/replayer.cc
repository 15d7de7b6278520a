#include "cudamatrix/replayer.h"

#include <utility>

#include "cudamatrix/profile/recorder.h"

namespace senone {

Replayer::Replayer(Device& device, std::function<void()> work)
    : device_(device), work_(std::move(work)), record_(std::make_shared<GraphRecord>()) {}

void Replayer::Run() {
  if (!device_.properties().is_gpu) return work_();
  // The first run is direct: it loads kernels and sizes workspaces, and work that runs once needs no graph.
  const bool first = !std::exchange(has_run_, true);
  if (device_.profiler().Running()) {
    Recorder& recorder = *device_.profiler().recorder_;
    return first ? recorder.RunFirst(record_, work_) : recorder.Replay(record_, work_, graph_);
  }
  if (first) return work_();
  if (!graph_) graph_ = device_.Capture(work_);
  graph_();
}

}  // namespace senone
