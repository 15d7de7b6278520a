#pragma once

#include <functional>
#include <string>

#include "nnet/trainer.h"
#include "src/reports/run-report.h"
#include "src/training/progress.h"

namespace senone {

/// Measures the model on held-out speech. It is empty if there is none.
using Validate = std::function<Validation()>;

/// Follows a trainer's steps, for standard error and the report. Its methods throw Diverged.
class Monitor {
 public:
  /// The trainer and the report must outlive it. `step_seconds` is the audio in each step.
  Monitor(Trainer& trainer, const Schedule& schedule, int epochs, double step_seconds, Validate validate,
          RunReport& report);

  /// After a step is queued. It never lets the device run out of work.
  void CountStep(double epoch);
  /// Whether an epoch has gone on for so long that it should not wait for its end to be validated.
  bool IsValidationOverdue() const;
  /// Waits for the device, and brings the report's curves up to date.
  StepTotals CatchUp();
  /// Waits for the device, validates, and prints a line.
  StepTotals ValidateSteps();
  void ValidateAverage();
  double ElapsedSeconds() const { return progress_.ElapsedSeconds(); }

  /// Straight after CatchUp, or else to restore the contents and then call Resume.
  void AddTo(TrainingState& state);
  void Resume();

 private:
  struct Mark {
    RunPosition position;
    /// Without the validations.
    double busy_seconds = 0;
  };

  Mark Now() const;
  void CheckSkips(const StepTotals& totals, int64_t step) const;
  /// Ends a stretch of the curves.
  void Record(const Mark& end, const LossTotals& totals);
  void Log(std::string line, bool averaged);

  Trainer& trainer_;
  Schedule schedule_;
  int epochs_;
  double step_seconds_;
  Validate validate_;
  RunReport& report_;
  Progress progress_;
  int64_t stretch_steps_;

  double epoch_ = 0;
  double validating_seconds_ = 0;
  double validated_at_ = 0;
  /// Where the device was last asked for its totals.
  Mark asked_;
  Mark recorded_;
  LossTotals recorded_totals_;
  LossTotals shown_totals_;
  StepTotals logged_totals_;
};

}  // namespace senone
