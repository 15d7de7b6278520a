#include "src/training/run-identity.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "src/training/digest.h"

namespace senone {
namespace {

constexpr char kDigestMark = '#';

template <class T>
std::string Text(const T& value) {
  return fmt::format("{}", value);
}

template <class T>
std::string Text(const std::optional<T>& value) {
  return value ? Text(*value) : "not given";
}

/// For a path, whose contents count instead.
template <class T>
const char* Given(const std::optional<T>& value) {
  return value ? "given" : "not given";
}

template <class Enum>
std::string Choice(std::optional<Enum> value, std::initializer_list<const char*> names) {
  return value ? names.begin()[static_cast<size_t>(*value)] : "auto";
}

}  // namespace

template <class T>
void RunIdentity::Add(const std::string& name, const T& value) {
  values_.emplace_back(name, Text(value));
}

void RunIdentity::AddDigest(const std::string& name, uint64_t digest) {
  Add(name, fmt::format("{}{:x}", kDigestMark, digest));
}

RunIdentity::RunIdentity(const TrainingRequest& request) {
  Add("the task", Choice<Task>(request.task, {"asr", "speaker", "hybrid"}));
  Add("--classes", request.classes);
  Add("--input", Choice(request.input, {"audio", "features"}));
  Add("--channel", request.channel == AudioSource::kMixed ? "not given" : Text(request.channel));
  Add("--init", request.StartsFromModelInOut() ? "the model in OUT" : Given(request.init));
  Add("--freeze", request.frozen_layers);
  Add("--tokens", request.tokens.kind ? TokenKindName(*request.tokens.kind) : "auto");
  Add("--subwords", request.tokens.subword_model ? "a file" : Text(request.tokens.subwords));
  Add("--lexicon", Given(request.tokens.lexicon));
  Add("--loss", request.speaker.angular_margin ? "aam" : "softmax");
  Add("--margin", request.speaker.margin);
  Add("--margin-scale", request.speaker.margin_scale);
  Add("--margin-warmup", request.speaker.margin_warmup);
  Add("--chunk-seconds", request.speaker.chunk_seconds);
  Add("--vad", request.speaker.speech_only ? "energy" : "none");
  Add("--valid", Given(request.valid));
  Add("--valid-share", request.valid_share);
  Add("--epochs", request.epochs);
  Add("--batch-seconds", request.batch_seconds);
  Add("--part-seconds", request.part_seconds);
  Add("--optimizer", Choice<OptimizerOptions::Kind>(request.optimizer, {"sgd", "adamw", "natural-gradient"}));
  Add("--learning-rate", request.learning_rate);
  Add("--weight-decay", request.weight_decay);
  Add("--average", request.averaged_share);
  Add("--speed-change", request.speed_change);
  Add("--speed-steps", request.speed_steps);
  Add("--frequency-masks", request.masks.frequency_masks);
  Add("--frequency-mask-bins", request.masks.frequency_bins);
  Add("--time-masks", request.masks.time_masks_per_second);
  Add("--time-mask-frames", request.masks.time_frames);
  Add("--noise", Given(request.corruption.noise_folder));
  Add("--min-snr", request.corruption.min_snr);
  Add("--max-snr", request.corruption.max_snr);
  Add("--reverb", Given(request.corruption.reverb_folder));
  Add("--noisy-copies", request.corruption.copies);
  Add("--normalize", Choice(request.centring, {"corpus", "utterance", "sliding"}));
  Add("--seed", request.seed);
  Add("--precision", request.precision);
}

void RunIdentity::AddData(const TrainingData& data, const Model& model) {
  Add("the count of training examples", data.training.examples.all.size());
  for (const auto& [name, digest] : data.Fingerprint()) AddDigest(name, digest);
  Digest tokens;
  if (model.task() == Task::kAsr) tokens.Add<char>(nlohmann::json(model.Tokens().ToMetadata()).dump());
  AddDigest("the tokens", tokens.value());
}

void RunIdentity::AddChoices(const TrainingData& data, const TrainingSettings& settings, const Model& model,
                             int64_t steps) {
  AddDigest("the network's layers", Digest().Add<char>(model.network_file.text).value());
  AddDigest("the weights of --init", data.initial_digest);
  Add("the count of steps", steps);
  Add("the learning rate", settings.learning_rate);
  Add("the weight decay", settings.weight_decay);
}

std::string RunIdentity::ToJson() const {
  nlohmann::ordered_json json;
  for (const auto& [name, value] : values_) json[name] = value;
  return json.dump();
}

std::string RunIdentity::DifferencesFrom(const std::string& json) const {
  const auto earlier = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!earlier.is_object()) return "its record of the settings is damaged";
  std::vector<std::string> differences;
  for (const auto& [name, now] : values_) {
    // A release that adds a value can still resume the runs of earlier ones.
    const auto then = earlier.find(name);
    if (then == earlier.end() || *then == now) continue;
    differences.push_back(now.starts_with(kDigestMark) || !then->is_string()
                              ? name + " differ"
                              : fmt::format("{} was {} and is now {}", name, then->get<std::string>(), now));
  }
  return fmt::format("{}", fmt::join(differences, "; "));
}

}  // namespace senone
