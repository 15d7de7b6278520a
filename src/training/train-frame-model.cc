#include "src/training/train-frame-model.h"

#include <fmt/format.h>

#include <algorithm>

#include "src/training/choices.h"
#include "src/training/frame-validator.h"
#include "src/training/priors.h"
#include "src/training/training-loop.h"

namespace senone {
namespace {

/// Leaves out the examples that cannot be labelled.
void Label(const FrameTask& task, const Network& network, LabelStore& store, Dataset& dataset) {
  for (Example& example : dataset.examples.all) {
    const Utterance utterance = dataset.examples.UtteranceOf(example);
    std::vector<int32_t> labels;
    if (const std::optional<std::string> flaw = task.Label(network, utterance, example, labels)) {
      dataset.skips.Skip(utterance.key, *flaw);
      example.frames = 0;
    } else {
      example.labels = store.Add(labels);
    }
  }
  std::erase_if(dataset.examples.all, [](const Example& example) { return example.frames == 0; });
  dataset.FinishSkips();
}

std::string Describe(const Head& head, const Model& model) {
  if (head.kept) return "kept";
  if (head.sources.empty()) return "new";
  // A stray character in one transcript costs the head, so the user should see it.
  constexpr size_t kMostShown = 10;
  std::vector<std::string_view> added;
  for (size_t id = 0; id < head.sources.size(); ++id) {
    if (head.sources[id] == Head::kNewClass) added.emplace_back(model.Tokens().Symbols()[id]);
  }
  const std::string kept = fmt::format("new, but {} of its {} classes start from the model's",
                                       head.sources.size() - added.size(), head.sources.size());
  return added.empty() ? kept
                       : fmt::format("{}, which lacks {}{}", kept,
                                     fmt::join(std::span(added).first(std::min(added.size(), kMostShown)), " "),
                                     added.size() > kMostShown ? " and more" : "");
}

}  // namespace

void TrainFrameModel(FrameTask& task, TrainingRun& run) {
  TrainingData& data = run.data;
  data.Extract({.find_flaw = [&](const Utterance& utterance) { return task.FindFlaw(utterance); }}, run.ranks);
  const NetworkFile file = data.ChooseNetworkFile();
  Head head;
  task.ChooseClasses(file, head);
  Model model(data.ModelFrontEnd(), task.Outputs(), file, run.device, run.precision);
  const Network network = data.LearningPart(model.network);
  Label(task, network, data.store.labels, data.training);
  if (data.given_validation) Label(task, network, data.store.labels, *data.given_validation);
  const Examples validation = data.TakeValidation();
  data.StartAugmenting(run.device);
  const ClassCounts counts = task.CountFrames(network, data.training.examples);
  data.SetNormalization();
  model.front_end = data.ModelFrontEnd();
  model.outputs = task.Outputs();

  if (!head.kept) {
    model.parameters.Initialize(data.request.seed);
    StartFromPriors(counts, model);
  }
  if (data.initial) LocateHead(model, head);
  data.HandOverWeights(model.network, head, model.parameters);
  const TrainingSettings settings(data.request, data.hours,
                                  data.DescribeLearner(network, model.parameters, !head.kept));
  ReportChoices(data, validation, model, model.parameters, settings, run.report);
  const auto [name, classes] = task.DescribeClasses();
  run.report.Choose(name, classes);
  if (data.request.init) run.report.Choose("head", Describe(head, model));

  FrameValidator validator(task, network, model.parameters, data.front_end, data.store, validation);
  TrainingLoop(run, network, settings)
      .Run(model, model.parameters, head, task.loss(), validation.empty() ? nullptr : &validator);
}

}  // namespace senone
