#include "src/training/progress.h"

#include <fmt/core.h>

#include <cstdio>

#include "src/io/progress-bar.h"
#include "src/reports/duration.h"

namespace senone {

Progress::Progress(int64_t total_steps)
    : terminal_(CanDrawProgressBar()), period_(ProgressPeriod()), total_steps_(total_steps) {}

Progress::~Progress() { EraseProgressBar(); }

void Progress::Resume(int64_t steps, double audio_seconds, double seconds) {
  steps_ = steps;
  audio_seconds_ = audio_seconds;
  start_ = Clock::now() - std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

void Progress::CountStep(double audio_seconds) {
  ++steps_;
  audio_seconds_ += audio_seconds;
}

void Progress::Show(double loss) {
  if (!terminal_) return Log(fmt::format("{}% done  loss {:.3f}", 100 * steps_ / total_steps_, loss));
  DrawProgressBar(steps_, total_steps_, fmt::format("loss {:.3f}  {}", loss, Pace()));
  shown_ = Clock::now();
}

void Progress::Say(const std::string& line) {
  EraseProgressBar();
  std::fprintf(stderr, "%s\n", line.c_str());
}

void Progress::Log(const std::string& line) {
  Say(line + "  " + Pace());
  shown_ = terminal_ ? start_ : Clock::now();  // The bar comes back at once.
}

std::string Progress::Pace() const {
  const double elapsed = ElapsedSeconds();
  const double left = SecondsLeft(elapsed, steps_, total_steps_);
  return fmt::format("{:.3g} h of audio/s  {} left", audio_seconds_ / 3600 / elapsed, FormatDuration(left));
}

}  // namespace senone
