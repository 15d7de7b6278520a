#include "src/training/train-speaker-model.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <memory>
#include <numeric>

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

std::optional<std::string> FindSpeakerFlaw(const Utterance& utterance) {
  return utterance.HasSpeaker() ? std::nullopt : std::optional("it has no speaker");
}

void CheckSpeakers(const Dataset& dataset) {
  const size_t speakers = CountSpeakers(dataset.corpus.Utterances());
  const std::string& file = dataset.corpus.files.speakers;
  if (speakers < 2) throw Error(fmt::format("{}: it names one speaker, and training needs two or more", file));
  if (speakers == dataset.corpus.size()) {
    throw Error(fmt::format("{}: each of its {} speakers has one utterance, so nothing shows how a voice varies", file,
                            speakers));
  }
}

/// None, unless they have pairs of both kinds and leave two speakers to learn from.
Examples HoldOutSpeakers(Examples& examples, double share) {
  Examples held_out = HoldOut(examples, share);
  if (SpeakerValidator::CanMeasure(held_out) && SpeakerValidator::CanMeasure(examples)) return held_out;
  std::ranges::copy(held_out.all, std::back_inserter(examples.all));
  examples.Sort();
  return {examples.corpus};
}

/// Gives the number of classes. A voice at another speed sounds like another person's, so it is a class of its own.
int32_t Label(Dataset& dataset, int32_t speeds, LabelStore& store) {
  std::map<std::string_view, int32_t> numbers;
  for (Example& example : dataset.examples.all) {
    const int32_t speaker =
        numbers.emplace(dataset.examples.UtteranceOf(example).speaker, numbers.size()).first->second;
    std::vector<int32_t> labels(speeds);
    std::iota(labels.begin(), labels.end(), speaker * speeds);
    example.labels = store.Add(labels);
  }
  if (numbers.size() < 2) throw Error(fmt::format("{}: only one speaker has usable audio", dataset.path.string()));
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
  data.Extract({.find_flaw = FindSpeakerFlaw, .piece_seconds = kSpeakerPieceSeconds}, run.ranks);
  data.training.FinishSkips();
  if (data.given_validation) data.given_validation->FinishSkips();
  Examples& training = data.training.examples;
  const Examples validation =
      data.given_validation ? data.given_validation->examples : HoldOutSpeakers(training, request.valid_share);
  const int32_t classes = Label(data.training, static_cast<int32_t>(data.speeds.size()), data.store.labels);
  data.StartAugmenting(run.device);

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
           validator.CanMeasure() ? &validator : nullptr);
}

}  // namespace senone
