#include "src/training/train-speaker-model.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <memory>
#include <set>

#include "cudamatrix/error.h"
#include "nnet/components/activation.h"
#include "nnet/components/cosine.h"
#include "nnet/components/time-delay.h"
#include "nnet/losses/cross-entropy.h"
#include "src/training/choices.h"
#include "src/training/fine-tuning.h"
#include "src/training/speaker-validator.h"
#include "src/training/training-loop.h"

namespace senone {
namespace {

/// Kaldi's way to say that the speaker is not known is to give the key again.
bool HasSpeaker(const Utterance& utterance) { return utterance.speaker != utterance.key; }

std::optional<std::string> FindSpeakerFlaw(const Utterance& utterance) {
  return HasSpeaker(utterance) ? std::nullopt : std::optional("'utt2spk' names no speaker for it");
}

void CheckSpeakers(const Dataset& dataset) {
  std::set<std::string_view> speakers;
  for (const Utterance& utterance : dataset.corpus.utterances) speakers.insert(utterance.speaker);
  const std::string file = dataset.folder / "utt2spk";
  if (speakers.size() < 2) throw Error(fmt::format("{}: it names one speaker, and training needs two or more", file));
  if (speakers.size() == dataset.corpus.utterances.size()) {
    throw Error(fmt::format("{}: each of its {} speakers has one utterance, so nothing shows how a voice varies", file,
                            speakers.size()));
  }
}

/// None, unless they have pairs of both kinds and leave two speakers to learn from.
std::vector<Example> HoldOutSpeakers(std::vector<Example>& examples, double share) {
  std::vector<Example> rest = examples;
  std::vector<Example> held_out = HoldOut(rest, share);
  if (!SpeakerValidator::CanMeasure(held_out) || !SpeakerValidator::CanMeasure(rest)) return {};
  examples = std::move(rest);
  return held_out;
}

/// Gives the number of classes. A voice at another speed sounds like another person's, so it is a class of its own.
int32_t Label(Dataset& dataset, int32_t speeds) {
  std::map<std::string_view, int32_t> numbers;
  for (Example& example : dataset.examples) {
    const int32_t speaker = numbers.emplace(example.utterance->speaker, numbers.size()).first->second;
    for (int32_t speed = 0; speed < speeds; ++speed) example.labels.push_back(speaker * speeds + speed);
  }
  if (numbers.size() < 2) throw Error(fmt::format("{}: only one speaker has usable audio", dataset.folder.string()));
  return static_cast<int32_t>(numbers.size()) * speeds;
}

Network WithClassifier(Network network, int64_t classes, bool cosines) {
  const int64_t dim = network.output().dim;
  const auto append = [&](std::shared_ptr<const Component> component) {
    network.Add("classifier", std::move(component), {network.nodes().back().output});
  };
  if (cosines) {
    append(std::make_shared<LengthNorm>(dim));
    append(std::make_shared<UnitLinear>(dim, classes));
  } else {
    append(std::make_shared<TimeDelay>(dim, classes));
    append(std::make_shared<Activation>(classes, Nonlinearity::kIdentity, /*has_bias=*/true));
  }
  return network;
}

std::unique_ptr<Loss> MakeLoss(const SpeakerRequest& request, float margin, int64_t steps, RunReport& report) {
  if (!request.angular_margin) {
    report.Choose("loss", "softmax");
    return std::make_unique<CrossEntropy>();
  }
  const AngularMarginOptions options{request.margin_scale, margin,
                                     std::llround(request.margin_warmup * static_cast<double>(steps))};
  report.Choose("loss", fmt::format("angular margin of {:g} after {} steps of warm-up, scale {:g}", options.margin,
                                    options.warmup_steps, options.scale));
  return std::make_unique<AngularMargin>(options);
}

}  // namespace

void TrainSpeakerModel(TrainingRun& run) {
  TrainingData& data = run.data;
  const TrainingRequest& request = data.request;
  CheckSpeakers(data.training);
  if (data.given_validation) CheckSpeakers(*data.given_validation);
  data.Extract({.find_flaw = FindSpeakerFlaw, .piece_seconds = kSpeakerPieceSeconds});
  data.training.FinishSkips();
  if (data.given_validation) data.given_validation->FinishSkips();
  std::vector<Example>& training = data.training.examples;
  const std::vector<Example> validation = data.given_validation ? std::move(data.given_validation->examples)
                                                                : HoldOutSpeakers(training, request.valid_share);
  const int32_t classes = Label(data.training, static_cast<int32_t>(data.speeds.size()));

  // The classifier serves only the training, so the model gets the weights before it at the end.
  data.SetNormalization();
  Model model(data.ModelFrontEnd(), SpeakerEmbedding{}, data.ChooseNetworkFile(), Device::Cpu(), run.precision);
  const Network network = WithClassifier(model.network, classes, request.speaker.angular_margin);
  Parameters parameters(network, run.device, run.precision);
  parameters.Initialize(request.seed);
  const Head classifier{.first = model.network.parameters().size(),
                        .count = network.parameters().size() - model.network.parameters().size()};
  data.HandOverWeights(model.network, classifier, parameters);
  const TrainingSettings settings(request, data.hours, data.DescribeLearner(network, parameters, /*new_head=*/true));
  settings.CheckRoomForChunks(run.ranks.count());
  ReportChoices(data, validation, model, parameters, settings, run.report);
  run.report.Choose("classes", fmt::format("{}, one for each speaker and speed, in chunks of up to {:g} s", classes,
                                           settings.chunk_seconds));

  const TrainingLoop loop(run, network, settings, data.front_end.FramesIn(settings.chunk_seconds));
  SpeakerValidator validator(model, parameters, data.store, validation);
  loop.Run(model, parameters, classifier, *MakeLoss(request.speaker, settings.margin, loop.TotalSteps(), run.report),
           validator.CanMeasure() ? Validate([&] { return validator.Measure(); }) : nullptr);
}

}  // namespace senone
