#include "src/training/supervisor.h"

#include <fmt/core.h>

#include "src/io/free-name.h"
#include "src/reports/duration.h"
#include "src/reports/run-history.h"
#include "src/training/divergence.h"

namespace senone {

Supervisor::Supervisor(const TrainingRun& run, const RunIdentity& identity, const Model& model,
                       const Parameters& trained, Trainer& trainer, Monitor& monitor, int64_t& part_rows)
    : run_(run),
      identity_(identity),
      trainer_(trainer),
      monitor_(monitor),
      part_rows_(part_rows),
      good_(model, trained) {}

TrainingState Supervisor::State() {
  TrainingState state = trainer_.State();
  state.AddHostValue("part_rows", part_rows_);
  monitor_.AddTo(state);
  good_.AddProgressTo(state);
  return state;
}

void Supervisor::Resume() {
  std::optional<Checkpoint> checkpoint = run_.folder->TakeCheckpoint(identity_);
  if (checkpoint) {
    checkpoint->ReadInto(State());
    trainer_.Resume();
    monitor_.Resume();
    saved_at_ = monitor_.ElapsedSeconds();
    TrainingState good_weights;
    good_.step() == trainer_.steps() ? good_.Take(trainer_.steps()) : good_.AddWeightsTo(good_weights);
    checkpoint->ReadInto(good_weights);
    run_.report.Update([&](RunRecord& record) { RestoreHistory(checkpoint->history(), record); });
    run_.report.Choose("resumed", fmt::format("after step {}", trainer_.steps()));
  }
  run_.report.Start(/*resumes=*/checkpoint.has_value());
}

void Supervisor::WriteCheckpoint() {
  good_.Consider(trainer_.steps(), monitor_.CatchUp());
  TrainingState state = State();
  if (good_.step() != trainer_.steps()) good_.AddWeightsTo(state);
  std::string history;
  run_.report.Update([&](const RunRecord& record) { history = RunHistory(record); });
  Checkpoint::Write(run_.folder->CheckpointPath(), identity_.ToJson(), history, state);
}

void Supervisor::AfterStep(double epoch, bool ends_in_validation) {
  KeepingLastGood([&] {
    monitor_.CountStep(epoch);
    if (ends_in_validation || monitor_.IsValidationOverdue())
      good_.Consider(trainer_.steps(), monitor_.ValidateSteps());
    if (monitor_.ElapsedSeconds() - saved_at_ < 60 * run_.data.request.checkpoint_minutes) return;
    try {
      WriteCheckpoint();
    } catch (const Diverged&) {
      throw;
    } catch (const Error& error) {  // The disk may have room again by the next time.
      Progress::Say(fmt::format("warning: no checkpoint was taken: {}", error.what()));
    }
    saved_at_ = monitor_.ElapsedSeconds();
  });
}

void Supervisor::Stop() {
  try {
    KeepingLastGood([this] { WriteCheckpoint(); });
    Progress::Say(fmt::format("stopped after step {}; the same command goes on from there", trainer_.steps()));
  } catch (const Error& error) {  // The signal ends the program before anyone else could say it.
    Progress::Say(fmt::format("warning: stopped, and no checkpoint was taken: {}", error.what()));
  }
}

void Supervisor::Finish(bool averaged) {
  if (averaged) {
    trainer_.UseAverage();
    KeepingLastGood([this] { monitor_.ValidateAverage(); });
  }
  Progress::Say(fmt::format("trained in {}", FormatDuration(monitor_.ElapsedSeconds())));
  good_.Take(trainer_.steps());
  run_.folder->SaveModel(good_.model(), identity_);
  run_.report.End(RunRecord::State::kDone);
}

void Supervisor::KeepingLastGood(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Diverged& diverged) {
    if (good_.step() == 0) throw;
    const std::filesystem::path path = FreeNameBeside(run_.data.request.out / Model::kFileName, "last-good");
    try {
      good_.model().Save(path);
    } catch (const Error& error) {
      throw Error(fmt::format("{}. Nor was the last good model kept: {}", diverged.what(), error.what()));
    }
    throw Error(
        fmt::format("{}. The last good model, of step {}, is {}", diverged.what(), good_.step(), path.string()));
  }
}

}  // namespace senone
