#include "src/training/train-recognizer.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>

#include "cudamatrix/error.h"
#include "src/corpus/data-dir.h"
#include "src/model/presets.h"
#include "src/training/progress.h"
#include "src/training/training-loop.h"

namespace senone {
namespace {

/// A data directory on its way to becoming examples.
struct Dataset {
  Dataset(std::filesystem::path data_dir, const TrainingRequest& request)
      : folder(std::move(data_dir)), corpus(ReadDataDir(folder)), skips(request.max_skipped_share) {
    if (!exists(folder / "text"))
      throw Error(fmt::format("{} is missing: training needs transcripts", (folder / "text").string()));
  }

  void Extract(const FrontEnd& front_end, std::span<const double> other_speeds, FeatureStore& store) {
    examples = ExtractExamples(corpus, front_end, other_speeds, store, skips);
    if (examples.empty()) FinishSkips();
  }

  void Label(const Model& model) {
    LabelExamples(model, examples, skips);
    FinishSkips();
  }

  void FinishSkips() const {
    try {
      skips.Finish(corpus.utterances.size());
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", folder.string(), error.what()));
    }
  }

  std::filesystem::path folder;
  Corpus corpus;
  SkipLog skips;
  std::vector<Example> examples;
};

TokenSet MakeTokens(const TrainingRequest& request, const Dataset& training, const std::optional<Dataset>& validation) {
  std::vector<std::string> transcripts;
  const auto add = [&](const Dataset& data) {
    for (const Example& example : data.examples) transcripts.push_back(*example.utterance->transcript);
  };
  add(training);
  const TokenKind kind = request.tokens ? *request.tokens : ChooseTokenKind(transcripts);
  if (validation) add(*validation);  // Else their loss would be undefined.
  return TokenSet::FromTranscripts(kind, transcripts);
}

/// Starts the output's bias at the log of each token's share of the frames. Otherwise the first epochs go into making
/// a constant for the blank out of normalised activations, and CTC can stay stuck there for long.
void StartFromPriors(std::span<const Example> examples, Model& model) {
  const Node& last = model.network.nodes().back();
  if (last.parameters.size() != 1 || !model.network.parameters()[last.parameters[0]].name.ends_with(".bias")) return;
  std::vector<int64_t> counts(model.tokens.Size(), 1);
  for (const Example& example : examples) {
    counts[TokenSet::kBlankId] +=
        model.network.OutputFrames(example.versions.front().frames) - std::ssize(example.labels);
    for (const int32_t label : example.labels) ++counts[label];
  }
  const auto even_share =
      static_cast<float>(std::reduce(counts.begin(), counts.end())) / static_cast<float>(counts.size());
  std::vector<float> bias;
  for (const int64_t count : counts) bias.push_back(std::log(static_cast<float>(count) / even_share));
  model.parameters.Set(last.parameters[0], bias);
}

std::string Describe(std::span<const Example> examples) {
  if (examples.empty()) return "none";
  std::set<std::string_view> speakers;
  for (const Example& example : examples) speakers.insert(example.utterance->speaker);
  return fmt::format("{} utterances, {} speakers, {} of audio", examples.size(), speakers.size(),
                     FormatDuration(TotalSeconds(examples)));
}

void SaveKeepingPrevious(const Model& model, const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / Model::kFileName;
  std::filesystem::path kept;
  if (is_regular_file(path)) {
    for (int n = 1; kept.empty() || exists(symlink_status(kept)); ++n)
      kept = folder / fmt::format("model-earlier-{}.safetensors", n);
    std::filesystem::rename(path, kept);
  }
  try {
    model.Save(path);
  } catch (...) {
    if (!kept.empty()) std::filesystem::rename(kept, path);
    throw;
  }
  if (!kept.empty()) fmt::print(stderr, "kept the folder's earlier model as {}\n", kept.string());
  fmt::print(stderr, "wrote {}\n", path.string());
}

}  // namespace

void TrainRecognizer(const TrainingRequest& request, Device& device, ElementType precision) {
  // Whatever can fail quickly comes before the audio is read.
  FrontEnd front_end{Fbank()};
  std::optional<NetworkFile> network_file;
  if (request.model) (network_file = FindNetworkFile(*request.model))->Build(front_end.Dim(), 2);
  Dataset training(request.data, request);
  std::optional<Dataset> given_validation;
  if (request.valid) given_validation.emplace(*request.valid, request);
  std::error_code error;
  if (create_directories(request.out, error); error)
    throw Error(fmt::format("cannot make the folder {}: {}", request.out.string(), error.message()));
  FeatureStore store(request.out);

  fmt::print(stderr, "reading the audio of {} utterances\n", training.corpus.utterances.size());
  const std::vector<double> other_speeds = OtherSpeeds(request, training.corpus.utterances.size());
  training.Extract(front_end, other_speeds, store);
  if (given_validation) given_validation->Extract(front_end, {}, store);

  const TrainingSettings settings(request, TotalSeconds(training.examples) / 3600, training.examples.size());
  front_end.subtract_utterance_mean = settings.subtract_utterance_mean;
  Model model(std::move(front_end), MakeTokens(request, training, given_validation),
              network_file ? *network_file : FindNetworkFile(settings.model), device, precision);
  training.Label(model);
  if (given_validation) given_validation->Label(model);
  const std::vector<Example> validation =
      given_validation ? std::move(given_validation->examples) : HoldOut(training.examples, request.valid_share);
  EstimateNormalization(training.examples, store, model.front_end);
  model.parameters.Initialize(request.seed);
  StartFromPriors(training.examples, model);

  const SpecAugmentOptions& masks = request.augmentation;
  fmt::print(stderr, "training:     {}\n", Describe(training.examples));
  fmt::print(stderr, "validation:   {}\n", Describe(validation));
  fmt::print(stderr, "tokens:       {} {} and the blank\n", model.tokens.Size() - 1,
             TokenKindName(model.tokens.Kind()));
  fmt::print(stderr, "features:     {} filterbanks, less the mean of {}\n", model.front_end.Dim(),
             settings.subtract_utterance_mean ? "each utterance" : "the corpus");
  fmt::print(stderr, "network:      {}, {:.2f}M weights, in {}\n", settings.model,
             1e-6 * static_cast<double>(model.network.NumWeights()), NameOf(precision));
  fmt::print(stderr, "augmentation: {}{} masks of up to {} bins, {} masks a second of up to {} frames\n",
             other_speeds.empty() ? "" : fmt::format("speeds {:g} and 1, ", fmt::join(other_speeds, ", ")),
             masks.frequency_masks, masks.max_frequency_width, masks.time_masks_per_second, masks.max_time_width);
  RunTrainingLoop(model, store, training.examples, validation, request, settings);
  SaveKeepingPrevious(model, request.out);
}

}  // namespace senone
