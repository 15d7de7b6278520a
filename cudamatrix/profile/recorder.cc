#include "cudamatrix/profile/recorder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "cudamatrix/error.h"

namespace senone {
namespace {

using enum Profile::Span::Kind;

// An event costs a GPU up to 5 microseconds, and a training step may take only 300. The gaps are primes, so that they
// do not keep time with a cycle of batches.
constexpr int64_t kLongestGap = 31;
constexpr double kSecondsPerSample = 0.01;
// A marked graph has an event for every operation, and capturing it takes the host as long as a few runs.
constexpr int64_t kFirstMarkedGap = 31;
constexpr int64_t kLongestMarkedGap = 509;
// Now and then a row of launches is timed, so that the trace shows whole steps and the gaps in them.
constexpr int64_t kRowPeriod = 1021;
constexpr int64_t kRowLength = 24;

/// Sizes of one class are within an eighth of each other.
int SizeClass(double size) { return static_cast<int>(std::bit_cast<uint64_t>(size) >> 49U); }

void LaunchInRange(Device& device, const std::function<void()>& graph) {
  device.PushRange("Replay");
  graph();
  device.PopRange();
}

}  // namespace

void Recorder::Start() {
  totals_ = {};
  totals_.profile.device = device_.properties().name;
  totals_.profile.sampled = device_.properties().is_gpu;
  device_.Memory().ResetRecentPeak();
  device_.StagingMemory().ResetRecentPeak();
  stopwatch_.Start();
}

Profile Recorder::Finish() {
  Profile& profile = totals_.profile;
  EndLap(stopwatch_.Mark(), [&](const Stopwatch::Lap& lap) { profile.elapsed_seconds = lap.begin; });
  stopwatch_.ReadAll();

  for (const auto& [key, site] : totals_.sites) {
    profile.operations[site.operation].function.seconds += static_cast<double>(site.runs) * site.sampler.Mean();
  }
  for (const auto& graph : totals_.graphs) {
    const std::vector<double> seconds = EstimateCalls(graph->tally, totals_.graphs);
    const auto runs = static_cast<double>(graph->tally.runs);
    for (size_t call = 0; call < seconds.size(); ++call) {
      FunctionProfile& function = profile.operations[graph->tally.operations[call]].function;
      function.calls += graph->tally.runs;
      function.seconds += runs * seconds[call];
      function.bytes += runs * graph->list.calls[call].bytes;
      function.flops += runs * graph->list.calls[call].flops;
    }
  }
  for (const auto& graph : totals_.graphs) graph->tally = {};
  // The estimate for a device that never rests may come out a little over the time that there was.
  if (const double busy = profile.Total().seconds; busy > profile.elapsed_seconds) {
    for (Profile::Operation& operation : profile.operations)
      operation.function.seconds *= profile.elapsed_seconds / busy;
  }

  profile.spans = totals_.spans.Spans();
  profile.peak_bytes = device_.Memory().RecentPeakBytes();
  if (device_.properties().is_gpu) profile.peak_staging_bytes = device_.StagingMemory().RecentPeakBytes();
  return std::exchange(totals_, {}).profile;
}

void Recorder::EnterScope(std::string_view name) {
  auto found = scope_index_.find(std::tuple(scope_, name));
  if (found == scope_index_.end()) {
    scopes_.push_back({scope_, std::string(name)});
    found = scope_index_.emplace(std::tuple(scope_, std::string(name)), static_cast<int>(scopes_.size()) - 1).first;
  }
  scope_ = found->second;
  device_.PushRange(scopes_[scope_].name.c_str());
}

void Recorder::LeaveScope() {
  device_.PopRange();
  scope_ = scopes_[scope_].parent;
}

int Recorder::OperationIndex(int scope, std::string_view name) {
  if (const auto found = totals_.operations.find(std::tuple(scope, name)); found != totals_.operations.end()) {
    return found->second;
  }
  const auto index = static_cast<int>(totals_.profile.operations.size());
  Profile::Operation& operation = totals_.profile.operations.emplace_back();
  operation.function.name = name;
  for (int outer = scope; outer != 0; outer = scopes_[outer].parent) {
    operation.scope.insert(operation.scope.begin(), scopes_[outer].name);
  }
  totals_.operations.emplace(std::tuple(scope, std::string(name)), index);
  return index;
}

bool Recorder::ShouldTime(const Sampler& sampler, int64_t run) {
  const bool in_row = totals_.launches++ % kRowPeriod < kRowLength;
  if (!totals_.profile.sampled || in_row || sampler.IsDue(run)) return true;
  ++totals_.untimed_launches;
  return false;
}

void Recorder::EndLap(std::unique_ptr<Event> begin, Stopwatch::Reader read) {
  const int64_t untimed = std::exchange(totals_.untimed_launches, 0);
  if (untimed == 0) return stopwatch_.EndLap(std::move(begin), std::move(read));
  stopwatch_.EndLap(std::move(begin), [this, untimed, read = std::move(read)](const Stopwatch::Lap& lap) {
    totals_.spans.Add({kUntimed, untimed, lap.previous_end, lap.begin});
    read(lap);
  });
}

void Recorder::EndSample(std::unique_ptr<Event> begin, Sampler& sampler, int64_t run, bool cold,
                         Profile::Span::Kind kind, int64_t number) {
  // Events cost long work little, so it is timed more often.
  const double gap = sampler.HasWarmSample() ? Per(kSecondsPerSample, sampler.Mean()) : kLongestGap;
  const double runs = sampler.Take(run, static_cast<int64_t>(std::clamp<double>(gap, 1, kLongestGap)));
  EndLap(std::move(begin), [=, this, &sampler](const Stopwatch::Lap& lap) {
    const double seconds = stopwatch_.Net(lap.end - lap.begin);
    sampler.Add(cold ? Sampler::kColdWeight : runs, {&seconds, 1});
    totals_.spans.Add({kind, number, lap.begin, lap.end});
  });
}

bool Recorder::BeginOperation(const OpCost& cost) {
  if (in_operation_) return false;
  cost_ = cost;
  if (listing_ == nullptr) {
    const int operation = OperationIndex(scope_, cost.name);
    site_ = &totals_.sites[{operation, SizeClass(cost.bytes), SizeClass(cost.flops)}];
    site_->operation = operation;
    if (ShouldTime(site_->sampler, site_->runs + 1)) begin_ = stopwatch_.Mark();
  }
  in_operation_ = true;
  device_.PushRange(cost.name);
  return true;
}

void Recorder::EndOperation() {
  device_.PopRange();
  in_operation_ = false;
  if (listing_ != nullptr) {
    listing_->calls.push_back({scope_, cost_.name, cost_.bytes, cost_.flops});
    if (!listing_->marks.empty()) listing_->marks.push_back(stopwatch_.Mark());
    return;
  }
  const bool cold = ++site_->runs == 1 && totals_.profile.sampled;
  if (begin_) EndSample(std::move(begin_), site_->sampler, site_->runs, cold, kOperation, site_->operation);
  FunctionProfile& function = totals_.profile.operations[site_->operation].function;
  ++function.calls;
  function.bytes += cost_.bytes;
  function.flops += cost_.flops;
}

void Recorder::AbandonOperation() {
  device_.PopRange();
  in_operation_ = false;
  begin_.reset();
}

void Recorder::List(const std::function<void()>& work, bool with_marks, CallList& list) {
  if (with_marks) list.marks.push_back(stopwatch_.Mark());
  listing_ = &list;
  try {
    work();
  } catch (...) {
    listing_ = nullptr;
    throw;
  }
  listing_ = nullptr;
}

void Recorder::CountRun(const std::shared_ptr<GraphRecord>& record) {
  if (record->tally.runs++ > 0) return;
  totals_.graphs.push_back(record);
  for (const CallList::Call& call : record->list.calls) {
    record->tally.operations.push_back(OperationIndex(call.scope, call.name));
  }
  record->tally.parts.Schedule(kLongestMarkedGap, kLongestMarkedGap);
}

void Recorder::RunFirst(const std::shared_ptr<GraphRecord>& record, const std::function<void()>& work) {
  std::unique_ptr<Event> begin = stopwatch_.Mark();
  const auto list = std::make_shared<CallList>();
  List(work, /*with_marks=*/true, *list);
  record->list.calls = list->calls;
  CountRun(record);
  EndLap(std::move(begin), [this, list, &tally = record->tally](const Stopwatch::Lap& lap) {
    ReadMarks(lap, *list, Sampler::kColdWeight, tally);
    for (auto& mark : list->marks) stopwatch_.Recycle(std::move(mark));
  });
}

void Recorder::Replay(const std::shared_ptr<GraphRecord>& record, const std::function<void()>& work,
                      std::function<void()>& graph) {
  // Its first run was before the profile, so its operations are not known yet.
  if (record->list.calls.empty()) CaptureMarked(*record, work);
  CountRun(record);
  GraphTally& tally = record->tally;
  // The first graph of its kind is timed call by call at once. Its kin can borrow from it until they have run enough.
  if (!std::exchange(tally.has_replayed, true) && totals_.timed_kinds.insert(tally.operations).second) {
    tally.parts.Schedule(tally.runs, kFirstMarkedGap);
  }
  if (tally.parts.IsDue(tally.runs) && !tally.marks_are_unread) {
    CaptureMarked(*record, work);
    return ReplayMarked(*record);
  }

  const bool cold = !graph;
  if (CallList known; cold) graph = device_.Capture([&] { List(work, /*with_marks=*/false, known); });
  std::unique_ptr<Event> begin = ShouldTime(tally.whole, tally.runs) ? stopwatch_.Mark() : nullptr;
  LaunchInRange(device_, graph);
  if (begin) EndSample(std::move(begin), tally.whole, tally.runs, cold, kGraph, std::ssize(tally.operations));
}

void Recorder::CaptureMarked(GraphRecord& record, const std::function<void()>& work) {
  if (record.marked_graph) return;
  CallList list;  // Its events must outlast the capture, even if that fails.
  std::function<void()> graph = device_.Capture([&] { List(work, /*with_marks=*/true, list); });
  if (record.tally.runs > 0 && list.calls.size() != record.tally.operations.size()) {
    throw Error("Replayer: its work did not launch the same operations every time");
  }
  record.list = std::move(list);
  record.marked_graph = std::move(graph);
}

void Recorder::ReplayMarked(GraphRecord& record) {
  const double weight = record.tally.parts.Take(record.tally.runs, kLongestMarkedGap);
  std::unique_ptr<Event> begin = stopwatch_.Mark();
  LaunchInRange(device_, record.marked_graph);
  record.tally.marks_are_unread = true;
  EndLap(std::move(begin), [this, &record, weight](const Stopwatch::Lap& lap) {
    ReadMarks(lap, record.list, weight, record.tally);
    record.tally.marks_are_unread = false;
  });
}

void Recorder::ReadMarks(const Stopwatch::Lap& lap, const CallList& list, double weight, GraphTally& tally) {
  std::vector<double> seconds(tally.operations.size());
  double begin = lap.begin + list.marks[0]->SecondsSince(lap.first_event);
  for (size_t call = 0; call < seconds.size(); ++call) {
    const double end = begin + list.marks[call + 1]->SecondsSince(*list.marks[call]);
    seconds[call] = stopwatch_.Net(end - begin);
    totals_.spans.Add({kOperation, tally.operations[call], std::exchange(begin, end), end});
  }
  tally.parts.Add(weight, seconds);
}

}  // namespace senone
