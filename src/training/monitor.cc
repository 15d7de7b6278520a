#include "src/training/monitor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "src/reports/run-page.h"
#include "src/training/divergence.h"

namespace senone {
namespace {

/// A short run's curves have about this many points. A long one's get a point for each page that is written.
constexpr int64_t kStretches = 150;
constexpr double kAskingSeconds = 0.2;
/// So many skipped steps in a row are no accident of the data. At the end of a run, there is no more to wait for.
constexpr int64_t kLastingSkips = 20;
constexpr int64_t kLastingSkipsAtEnd = 3;

}  // namespace

Monitor::Monitor(Trainer& trainer, const Schedule& schedule, int epochs, double step_seconds, Validate validate,
                 RunReport& report)
    : trainer_(trainer),
      schedule_(schedule),
      epochs_(epochs),
      step_seconds_(step_seconds),
      validate_(std::move(validate)),
      report_(report),
      progress_(schedule.total_steps),
      stretch_steps_(CeilDiv(schedule.total_steps, kStretches)) {
  report.Update([&](RunRecord& record) {
    record.epochs = epochs;
    record.total_steps = schedule.total_steps;
  });
}

Monitor::Mark Monitor::Now() const {
  const double seconds = ElapsedSeconds();
  return {{trainer_.steps(), epoch_, seconds}, seconds - validating_seconds_};
}

void Monitor::CheckSkips(const StepTotals& totals, int64_t step) const {
  if (totals.skipped_in_a_row < (step == schedule_.total_steps ? std::min(kLastingSkipsAtEnd, step) : kLastingSkips))
    return;
  throw Diverged(fmt::format("the loss or its gradient was not finite in {} steps in a row", totals.skipped_in_a_row));
}

void Monitor::CountStep(double epoch) {
  epoch_ = epoch;
  progress_.CountStep(step_seconds_);
  const auto ends_stretch = [&](int64_t step) { return (schedule_.total_steps - step) % stretch_steps_ == 0; };
  const Mark now = Now();
  if (!ends_stretch(trainer_.steps()) && now.busy_seconds - asked_.busy_seconds < kAskingSeconds) return;

  // These answer the question before.
  const StepTotals totals = trainer_.EarlierTotals();
  const Mark then = std::exchange(asked_, now);
  CheckSkips(totals, then.position.step);
  if (ends_stretch(then.position.step) || then.busy_seconds - recorded_.busy_seconds >= kPageSeconds)
    Record(then, totals);
  if (progress_.Due() && totals.labels > shown_totals_.labels)
    progress_.Show((totals - std::exchange(shown_totals_, totals)).PerLabel());
}

void Monitor::Record(const Mark& end, const LossTotals& totals) {
  const int64_t steps = end.position.step - recorded_.position.step;
  if (steps <= 0) return;
  const LossTotals own = totals - std::exchange(recorded_totals_, totals);
  const Stretch stretch{.end = end.position,
                        .learning_rate = schedule_.Rate(end.position.step - 1),
                        .loss = own.loss,
                        .labels = own.labels,
                        .audio_seconds = step_seconds_ * static_cast<double>(steps),
                        .seconds = end.busy_seconds - recorded_.busy_seconds};
  recorded_ = end;
  report_.Update([&](RunRecord& record) { record.Add(stretch); });
}

// The period grows, so that a run of any length has few.
bool Monitor::IsValidationOverdue() const {
  return ElapsedSeconds() - validated_at_ > std::max(1800.0, validated_at_ / 20);
}

StepTotals Monitor::CatchUp() {
  const StepTotals totals = trainer_.Totals();
  CheckSkips(totals, trainer_.steps());
  Record(Now(), totals);
  return totals;
}

StepTotals Monitor::ValidateSteps() {
  const StepTotals totals = trainer_.steps() == schedule_.total_steps ? CatchUp() : trainer_.Totals();
  CheckSkips(totals, trainer_.steps());
  const StepTotals earlier = std::exchange(logged_totals_, totals);
  std::string line = fmt::format("epoch {:g}/{}", std::round(100 * epoch_) / 100, epochs_);
  if (totals.labels > earlier.labels) line += fmt::format("  loss {:.3f}", (totals - earlier).PerLabel());
  if (totals.skipped > earlier.skipped) line += fmt::format("  skipped steps {}", totals.skipped - earlier.skipped);
  Log(line, /*averaged=*/false);
  return totals;
}

void Monitor::AddTo(TrainingState& state) {
  state.AddHostValue("monitor/recorded", recorded_);
  state.AddHostValue("monitor/logged_totals", logged_totals_);
  state.AddHostValue("monitor/validated_at", validated_at_);
}

void Monitor::Resume() {
  const auto [step, epoch, seconds] = recorded_.position;
  epoch_ = epoch;
  validating_seconds_ = seconds - recorded_.busy_seconds;
  asked_ = recorded_;
  recorded_totals_ = shown_totals_ = trainer_.Totals();
  progress_.Resume(step, step_seconds_ * static_cast<double>(step), seconds);
}

void Monitor::ValidateAverage() { Log("averaged weights", /*averaged=*/true); }

void Monitor::Log(std::string line, bool averaged) {
  const RunPosition position = Now().position;
  if (validate_) {
    Validation validation = validate_();
    ValidationFigures& figures = validation.figures;
    figures.averaged = averaged;
    if (figures.loss) line += fmt::format("  valid loss {:.3f}", *figures.loss);
    line += fmt::format("  valid {} {:.2f}%", figures.measure, figures.percent);
    report_.Update([&](RunRecord& record) { record.Add(position, std::move(validation)); });
  }
  validated_at_ = ElapsedSeconds();
  validating_seconds_ += validated_at_ - position.seconds;
  progress_.Log(line);
}

}  // namespace senone
