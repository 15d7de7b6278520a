#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "src/reports/run-record.h"
#include "src/reports/stop-signals.h"

namespace senone {

/// Keeps report.html and metrics.jsonl current in a folder, from a thread of its own. If it cannot write them, it warns
/// and the run goes on.
class RunReport {
 public:
  /// It writes nothing until it is started.
  RunReport(std::filesystem::path folder, std::string command);
  RunReport(const RunReport&) = delete;
  RunReport& operator=(const RunReport&) = delete;
  /// Writes the files for the last time.
  ~RunReport();

  /// Gives the files of an earlier run other names, unless this one resumes it. Later calls do nothing.
  void Start(bool resumes);
  /// It waits for no file.
  void Update(const std::function<void(RunRecord&)>& change);
  /// Records a choice of the trainer's, and prints it on standard error.
  void Choose(const std::string& name, const std::string& choice);
  void End(RunRecord::State state, const std::string& cause = "");

 private:
  void KeepWriting();
  void Write(RunRecord record);

  std::filesystem::path folder_;
  bool warned_ = false;
  std::optional<StopSignals> signals_;
  std::mutex mutex_;
  std::condition_variable closing_;
  bool closed_ = false;
  RunRecord record_;
  std::thread writer_;
};

}  // namespace senone
