#include "src/training/training-data.h"

#include <fmt/core.h>

#include <algorithm>

#include "cudamatrix/error.h"
#include "src/corpus/stored-features.h"
#include "src/io/make-folder.h"
#include "src/model/presets.h"
#include "src/training/digest.h"

namespace senone {
namespace {

std::optional<NetworkFile> ReadGivenNetwork(const TrainingRequest& request, const FrontEnd& front_end) {
  if (!request.model) return std::nullopt;
  NetworkFile file = FindNetworkFile(*request.model);
  const bool pools = file.Build(front_end.Dim(), 2).Pools();  // The number of classes is not known yet.
  if (request.task == Task::kSpeaker && !pools)
    throw Error(fmt::format("{}: a speaker model needs pooling, as in ecapa-small, ecapa and xvector", file.name));
  if (pools) BuildModelNetwork(file, front_end, request.task == Task::kSpeaker ? std::nullopt : std::optional(2));
  return file;
}

uint32_t DigestOfWeights(const std::optional<Model>& model) {
  Digest digest;
  for (size_t i = 0; model && i < model->parameters.specs().size(); ++i) digest.Add<float>(model->parameters.Get(i));
  return digest.value();
}

Origin CheckedOrigin(const TrainingRequest& request, const std::optional<Model>& initial) {
  if (!initial) return Origin::kScratch;
  CheckInitialModel(request, *initial);
  return initial->front_end.waveform ? Origin::kPublished : Origin::kSenone;
}

std::optional<InputKind> InputFor(const TrainingRequest& request, const std::optional<Model>& initial) {
  if (!initial) return request.input;
  return initial->front_end.stored_dim ? InputKind::kFeatures : InputKind::kAudio;
}

FrontEnd StoredFrontEnd(const TrainingRequest& request, const Corpus& corpus, const std::optional<Model>& initial) {
  if (corpus.stored &&
      (request.ChangesSpeed() || request.corruption.noise_folder || request.corruption.reverb_folder)) {
    throw Error(fmt::format("{}: speeds, noise and reverberation need audio, and cannot be added to stored features",
                            corpus.stored->features.string()));
  }
  if (!initial) return FrontEndFor(request, corpus);
  if (const int64_t dim = corpus.stored ? StoredFeatureDim(corpus) : 0;
      corpus.stored && dim != initial->front_end.Dim()) {
    throw Error(fmt::format("{}: its features have {} columns, and {} takes {}", corpus.stored->features.string(), dim,
                            *request.init, initial->front_end.Dim()));
  }
  return initial->front_end.waveform ? FrozenConvolutions::DescribeOutput(*initial) : initial->front_end;
}

FeatureStore::Coding CodingFor(Origin origin, const Corpus& corpus) {
  if (origin == Origin::kPublished) return FeatureStore::Coding::kBf16;
  return corpus.stored ? FeatureStore::Coding::kFloat : FeatureStore::Coding::kLogFilterbank;
}

}  // namespace

TrainingData::TrainingData(const TrainingRequest& asked, std::optional<Model> initial_model)
    : request(asked),
      initial(std::move(initial_model)),
      initial_digest(DigestOfWeights(initial)),
      origin(CheckedOrigin(request, initial)),
      training(request.data, request, InputFor(request, initial)),
      given_validation(request.valid ? std::make_optional<Dataset>(*request.valid, request, training.corpus.Input())
                                     : std::nullopt),
      front_end(StoredFrontEnd(request, training.corpus, initial)),
      given_network(initial ? initial->RecognizerNetworkFile() : ReadGivenNetwork(request, front_end)),
      speeds(Speeds(request, training.corpus, origin)),
      store(MakeFolder(request.out), CodingFor(origin, training.corpus), front_end.Dim()) {}

void TrainingData::Extract(Extraction extraction, const Ranks& ranks) {
  if (store.features.ShareInMachine(ranks)) extraction.sharers = &ranks;
  const CorruptionOptions& options = request.corruption;
  const Corrupter& sounds = corrupter.emplace(options, ModelFrontEnd().SampleRate(), request.seed);
  if (sounds.Copies() > 0) {
    corruption = fmt::format("{} copies with {} impulse responses and {} noises at {:g} to {:g} dB", sounds.Copies(),
                             sounds.responses().size(), sounds.noises().size(), options.min_snr, options.max_snr);
  }
  fmt::print(stderr, "reading the {} of {} utterances\n", training.corpus.stored ? "features" : "audio",
             training.corpus.size());
  std::optional<FrozenConvolutions> convolutions;
  if (origin == Origin::kPublished) extraction.convolutions = &convolutions.emplace(initial.value(), request.out);
  if (given_validation) given_validation->Extract(extraction, ModelFrontEnd(), store.features);
  extraction.versions = store.versions = Versions(speeds, sounds, request.seed);
  training.Extract(extraction, ModelFrontEnd(), store.features);
  hours = training.examples.Seconds() / 3600;
  if (!initial)
    front_end.subtract_utterance_mean = SubtractsUtteranceMean(request, hours, training.examples.all.size());
}

Examples TrainingData::TakeValidation() {
  return given_validation ? given_validation->examples : HoldOut(training.examples, request.valid_share);
}

void TrainingData::SetNormalization() {
  if (!initial) EstimateNormalization(training.examples, store.features, training.speech.highest_rate, front_end);
}

void TrainingData::StartAugmenting(const Device& device) {
  if (std::ranges::none_of(training.examples.all, [](const Example& example) { return example.deferred; })) return;
  const Augmenter& augmenter = store.augmenter.emplace(training.examples, store.versions, front_end, store.features);
  // Training on the CPU needs the same cores.
  if (!device.properties().is_gpu) augmenter.WaitFor(training.examples.all.size());
}

DataFingerprint TrainingData::Fingerprint() const {
  DataFingerprint parts = training.Fingerprint("training", store.labels);
  if (given_validation)
    std::ranges::move(given_validation->Fingerprint("validation", store.labels), std::back_inserter(parts));
  const auto add = [&](const char* name, const Sounds& sounds) {
    Digest digest;
    for (const std::vector<float>& sound : sounds) digest.Add<float>(sound);
    parts.emplace_back(name, digest.value());
  };
  add("the noises", corrupter.value().noises());
  add("the impulse responses", corrupter.value().responses());
  return parts;
}

NetworkFile TrainingData::ChooseNetworkFile() const {
  return given_network ? *given_network : FindNetworkFile(DefaultModel(request.task, hours));
}

Network TrainingData::LearningPart(const Network& network) const {
  return origin == Origin::kPublished ? network.From(FrozenConvolutions::OutputIn(network)) : network;
}

void TrainingData::HandOverWeights(const Network& network, const Head& head, Parameters& parameters) {
  if (!initial) return;
  InheritWeights(*initial, head, parameters);
  initial.reset();
  parameters.StartFromTrained(request.seed);
  FreezeFirstLayers(network, request.frozen_layers,
                    origin == Origin::kPublished ? FrozenConvolutions::OutputIn(network) : 0, parameters);
}

Learner TrainingData::DescribeLearner(const Network& network, const Parameters& parameters, bool new_head) const {
  // Fusion and the arena's reuse make it less than this.
  double values_per_frame = 0;
  for (const Node& node : network.nodes()) {
    const Value& value = network.values()[node.output];
    const Framing& framing = network.framings()[value.framing];
    if (!framing.pooled) values_per_frame += static_cast<double>(value.dim) / framing.period;
  }
  const double frames_per_second = 1 / front_end.SecondsIn(1);
  const auto is_attention = [](const ParameterSpec& spec) { return spec.name.ends_with("qkv.weight"); };
  return {.origin = origin,
          .new_head = new_head,
          .has_attention = std::ranges::any_of(network.parameters(), is_attention),
          .dim = front_end.Dim(),
          .frames_per_second = frames_per_second,
          .bytes_per_second =
              std::max(values_per_frame, 1.0) * frames_per_second * static_cast<double>(SizeOf(parameters.precision())),
          .on_gpu = parameters.device().properties().is_gpu};
}

}  // namespace senone
