#include "cudamatrix/replayer.h"

#include <utility>

namespace senone {
namespace {

// Events between the kernels slow a graph, so only one replay in this many has them, and stands for the rest.
constexpr int64_t kSamplingPeriod = 64;

}  // namespace

void Replayer::Run() {
  // The first run is direct: it loads kernels and sizes workspaces, and work that runs once needs no graph.
  if (!device_.properties().is_gpu || !std::exchange(has_run_, true)) return work_();

  Profiler& profiler = device_.profiler();
  if (profiler.Running()) {
    if (!timed_graph_) {
      timeline_ = profiler.NewTimeline();
      timed_graph_ = Capture(timeline_.get());
    }
    if (timeline_->runs == kSamplingPeriod) profiler.Collect(*timeline_);
    if (timeline_->runs++ == 0) return timed_graph_();
  }
  if (!graph_) graph_ = Capture(nullptr);
  graph_();
}

std::function<void()> Replayer::Capture(Profiler::Timeline* timeline) {
  const auto restore = [before = device_.profiler().Redirect(timeline)](Profiler* profiler) {
    profiler->Redirect(before);
  };
  const std::unique_ptr<Profiler, decltype(restore)> scope(&device_.profiler(), restore);
  return device_.Capture(work_);
}

}  // namespace senone
