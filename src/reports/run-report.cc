#include "src/reports/run-report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <ostream>

#include "src/io/atomic-file.h"
#include "src/io/free-name.h"
#include "src/io/read-bytes.h"
#include "src/reports/run-metrics.h"
#include "src/reports/run-page.h"

namespace senone {
namespace {

std::filesystem::path PageIn(const std::filesystem::path& folder) { return folder / "report.html"; }
std::filesystem::path MetricsIn(const std::filesystem::path& folder) { return folder / "metrics.jsonl"; }

/// Runs that wrote no model are counted apart, so that the others' files get the number that their model will.
void KeepEarlierRun(const std::filesystem::path& folder) {
  const bool unfinished = is_regular_file(MetricsIn(folder)) && !IsDone(ReadFile(MetricsIn(folder)));
  const std::string label = FirstFreeLabel(unfinished ? "unfinished" : "earlier", [&](const std::string& numbered) {
    return std::ranges::any_of(std::array{PageIn(folder), MetricsIn(folder), folder / "model.safetensors"},
                               [&](const auto& file) { return IsTaken(WithLabel(file, numbered)); });
  });
  for (const std::filesystem::path& file : {PageIn(folder), MetricsIn(folder)}) {
    if (is_regular_file(file)) std::filesystem::rename(file, WithLabel(file, label));
  }
}

}  // namespace

RunReport::RunReport(std::filesystem::path folder, std::string command) : folder_(std::move(folder)) {
  record_.command = std::move(command);
}

void RunReport::Start(bool resumes) {
  if (writer_.joinable()) return;
  if (!resumes) KeepEarlierRun(folder_);
  fmt::print(stderr, "report:       {}\n", PageIn(folder_).string());
  signals_.emplace();
  writer_ = std::thread(&RunReport::KeepWriting, this);
}

RunReport::~RunReport() {
  Update([this](RunRecord&) { closed_ = true; });
  closing_.notify_one();
  if (writer_.joinable()) writer_.join();
}

void RunReport::Update(const std::function<void(RunRecord&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(record_);
}

void RunReport::Choose(const std::string& name, const std::string& choice) {
  fmt::print(stderr, "{:14}{}\n", name + ":", choice);
  Update([&](RunRecord& record) { record.choices.emplace_back(name, choice); });
}

void RunReport::End(RunRecord::State state, const std::string& cause) {
  Update([&](RunRecord& record) {
    record.state = state;
    record.cause = cause;
  });
}

void RunReport::KeepWriting() {
  using Clock = std::chrono::steady_clock;
  // A signal's handler may not wake a thread.
  constexpr std::chrono::milliseconds kPoll(100);
  Clock::time_point due = Clock::now();
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    const auto holds_back_signal = [this] { return signals_ && StopSignals::Received() != 0; };
    while (!closed_ && !holds_back_signal() && Clock::now() < due) closing_.wait_for(lock, kPoll);
    RunRecord record = record_;
    const int signal = StopSignals::Received();
    last = closed_;
    lock.unlock();
    if (signal != 0 && record.state != RunRecord::State::kDone) {
      record.state = RunRecord::State::kStopped;
      record.cause = fmt::format("stopped by a signal: {}", strsignal(signal));
    }
    Write(std::move(record));
    due = Clock::now() + std::chrono::seconds(kPageSeconds);
    if (last || signal != 0) signals_.reset();
  }
}

void RunReport::Write(RunRecord record) {
  record.updated = std::time(nullptr);
  try {
    WriteFileAtomically(
        MetricsIn(folder_), [&](std::ostream& file) { file << RunMetrics(record); }, Durability::kLeftToSystem);
    WriteFileAtomically(
        PageIn(folder_), [&](std::ostream& file) { file << RunPage(record); }, Durability::kLeftToSystem);
  } catch (const std::exception& error) {
    if (!std::exchange(warned_, true)) std::fprintf(stderr, "warning: the report is out of date: %s\n", error.what());
  }
}

}  // namespace senone
