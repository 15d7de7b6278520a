#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace senone {

/// Training's progress on standard error: a bar that redraws itself on a terminal, and plain lines anywhere else.
class Progress {
 public:
  explicit Progress(int64_t total_steps);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Goes on from where an earlier process left off.
  void Resume(int64_t steps, double audio_seconds, double seconds);
  void CountStep(double audio_seconds);
  /// Whether it is time to call Show.
  bool Due() const { return Clock::now() - shown_ >= period_; }
  void Show(double loss);
  /// Prints a line that stays, with the speed and the time left after it.
  void Log(const std::string& line);
  /// A line in place of the bar. A log on a full disk loses it, and the run goes on.
  static void Say(const std::string& line);
  double ElapsedSeconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  std::string Pace() const;

  bool terminal_;
  Clock::duration period_;
  int64_t total_steps_;
  int64_t steps_ = 0;
  double audio_seconds_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point shown_ = start_;
};

}  // namespace senone
