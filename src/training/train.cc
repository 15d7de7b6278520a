#include "src/training/train.h"

#include "src/training/train-hybrid-model.h"
#include "src/training/train-recognizer.h"
#include "src/training/train-speaker-model.h"

namespace senone {
namespace {

void TrainAndReport(TrainingRun run) {
  const Task task = run.data.request.task;
  // An earlier run's report stays as it is until it is known whether this is the same run.
  if (run.folder != nullptr && !run.folder->MayBeEarlierRun()) run.report.Start(/*resumes=*/false);
  try {
    (task == Task::kAsr ? TrainRecognizer : task == Task::kSpeaker ? TrainSpeakerModel : TrainHybridModel)(run);
  } catch (const std::exception& error) {
    run.report.End(RunRecord::State::kFailed, error.what());
    throw;
  }
}

}  // namespace

void Train(const TrainingRequest& request, std::optional<Model> initial, Device& device, ElementType precision,
           const Ranks& ranks) {
  CheckTokenOptions(request.tokens);
  TrainingData data(request, std::move(initial));
  // Only now, so that a mistyped path leaves the folder as it is.
  std::optional<RunFolder> folder;
  if (ranks.IsFirst()) folder.emplace(request);
  std::optional<StopSignals> held_signals;
  {
    RunReport report(request.out, request.command);
    TrainAndReport({data, device, precision, ranks, folder ? &*folder : nullptr, report, held_signals});
  }
  ranks.WaitForAll();  // The first to end by a signal ends the others.
}

}  // namespace senone
