#pragma once

namespace senone {

/// While any of these lives, SIGINT, SIGTERM and SIGHUP do not end the program, so that something can be written
/// first. Another SIGINT, over a second after the first signal, ends it at once. Any thread may make one.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  /// The last one lets a signal that has come take its course.
  ~StopSignals();

  /// The signal, or 0.
  static int Received();
};

}  // namespace senone
