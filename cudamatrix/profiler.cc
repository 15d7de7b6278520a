#include "cudamatrix/profiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cudamatrix/device.h"

namespace senone {
namespace {

// Once this many operations wait to be read, the older half has long finished and reading it costs no wait.
constexpr int64_t kMostPending = 2048;

}  // namespace

Profiler::Profiler(Device& device) : device_(device) {}
Profiler::~Profiler() = default;

void Profiler::Start() {
  Stop();
  running_ = true;
  current_ = &direct_;
}

std::vector<FunctionProfile> Profiler::Stop() {
  direct_.runs = 1;
  Collect(direct_);
  direct_.entries.clear();
  for (const auto& timeline : replayed_) Collect(*timeline);
  std::erase_if(replayed_, [](const auto& timeline) { return timeline.use_count() == 1; });
  running_ = false;
  current_ = nullptr;

  std::vector<FunctionProfile> functions;
  for (auto& [name, function] : std::exchange(totals_, {})) functions.push_back(std::move(function));
  std::ranges::sort(functions, std::greater{}, &FunctionProfile::seconds);
  return functions;
}

std::shared_ptr<Profiler::Timeline> Profiler::NewTimeline() {
  return replayed_.emplace_back(std::make_shared<Timeline>());
}

Profiler::Timeline* Profiler::Redirect(Timeline* timeline) { return std::exchange(current_, timeline); }

void Profiler::Collect(Timeline& timeline) {
  if (timeline.runs == 0) return;
  for (const auto& entry : timeline.entries) Add(entry, timeline.runs);
  timeline.runs = 0;
}

void Profiler::Begin(const OpCost& cost) {
  auto& entries = current_->entries;
  if (current_ == &direct_ && std::ssize(entries) >= kMostPending) {
    const auto middle = entries.begin() + kMostPending / 2;
    std::for_each(entries.begin(), middle, [&](const auto& entry) { Add(entry, 1); });
    entries.erase(entries.begin(), middle);
  }
  entries.push_back({cost, device_.NewEvent(), nullptr});
  entries.back().begin->Record();
}

void Profiler::End() {
  auto& end = current_->entries.back().end;
  end = device_.NewEvent();
  end->Record();
}

void Profiler::Add(const Timeline::Entry& entry, int64_t runs) {
  if (entry.end == nullptr) return;  // The operation threw.
  FunctionProfile& total = totals_[entry.cost.name];
  const auto weight = static_cast<double>(runs);
  total.name = entry.cost.name;
  total.calls += runs;
  total.seconds += weight * entry.end->SecondsSince(*entry.begin);
  total.bytes += weight * entry.cost.bytes;
  total.flops += weight * entry.cost.flops;
}

std::string ProfileTable(const std::vector<FunctionProfile>& functions) {
  FunctionProfile total{.name = "total"};
  for (const FunctionProfile& function : functions) {
    total.calls += function.calls;
    total.seconds += function.seconds;
    total.bytes += function.bytes;
    total.flops += function.flops;
  }
  const auto line = [&](const FunctionProfile& f) {
    const double seconds = std::max(f.seconds, 1e-12);
    return fmt::format("{:<28} {:>9} {:>11.2f} {:>6.1f}% {:>8.1f} {:>10.1f}\n", f.name, f.calls, 1e3 * f.seconds,
                       100 * f.seconds / std::max(total.seconds, seconds), 1e-9 * f.bytes / seconds,
                       1e-9 * f.flops / seconds);
  };
  std::string table = fmt::format("{:<28} {:>9} {:>11} {:>7} {:>8} {:>10}\n", "function", "calls", "time (ms)", "share",
                                  "GB/s", "GFLOP/s");
  for (const FunctionProfile& function : functions) table += line(function);
  return table + line(total);
}

}  // namespace senone
