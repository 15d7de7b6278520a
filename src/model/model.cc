#include "src/model/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "cudamatrix/error.h"
#include "src/io/error-label.h"
#include "src/io/free-name.h"
#include "src/io/json.h"

namespace senone {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FbankOptions, sample_rate, num_bins, frame_length_ms, frame_shift_ms, low_frequency,
                                   high_frequency, preemphasis, remove_dc_offset, snip_edges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WaveformOptions, sample_rate, row_samples, normalize)

namespace {

constexpr const char* kFirstFormat = "1";
/// Only files that need it have it, so that earlier releases still read the others.
constexpr const char* kWaveformFormat = "2";

int EmbeddingValue(const Network& network) {
  return network.Find("embedding").value_or(static_cast<int>(network.values().size()) - 1);
}

struct TaskNames {
  const char* in_file;
  const char* model;
  const char* needed;
};

const TaskNames& NamesOf(Task task) {
  static constexpr std::array<TaskNames, 4> kNames{
      {{"asr", "a recogniser", "a recogniser"},
       {"speaker", "a speaker model", "a model from 'senone train --task speaker'"},
       {"hybrid", "a hybrid model for 'nnet-forward'", "a model from 'senone train --targets'"},
       {"encoder", "an encoder with no output layer", "an encoder"}}};
  return kNames.at(static_cast<size_t>(task));
}

std::optional<int64_t> CountOf(const ModelOutputs& outputs) {
  if (const auto* tokens = std::get_if<TokenSet>(&outputs)) return tokens->Size();
  if (const auto* counts = std::get_if<ClassCounts>(&outputs)) return std::ssize(*counts);
  return std::nullopt;
}

const std::string& Metadata(const Safetensors& file, const std::string& key) {
  const auto found = file.metadata().find(key);
  if (found == file.metadata().end())
    throw Error(fmt::format("it is not a Senone model: its metadata has no '{}'", key));
  return found->second;
}

nlohmann::json JsonMetadata(const Safetensors& file, const std::string& key) {
  return WithErrorLabel(fmt::format("its '{}'", key), [&] {
    nlohmann::json json = ParseJson(Metadata(file, key));
    RefuseHugeFloats(json);
    return json;
  });
}

/// Vectors are stored with one dimension.
TensorShape StoredShape(const ParameterSpec& spec) {
  return spec.rows == 1 ? TensorShape{spec.cols} : TensorShape{spec.rows, spec.cols};
}

ModelOutputs ReadOutputs(const Safetensors& file) {
  const std::string task = file.metadata().contains("task") ? Metadata(file, "task") : "";
  if (task == NamesOf(Task::kSpeaker).in_file) return SpeakerEmbedding{};
  if (task == NamesOf(Task::kEncoder).in_file) return FrameEncoding{};
  if (task == NamesOf(Task::kHybrid).in_file) {
    auto counts = JsonMetadata(file, "class_counts").get<ClassCounts>();
    if (counts.empty() || std::ranges::min(counts) < 0 || std::ranges::max(counts) == 0 ||
        std::ranges::max(counts) > INT64_MAX / std::ssize(counts))
      throw Error("its 'class_counts' are not counts");
    return counts;
  }
  return TokenSet::FromMetadata(file.metadata());
}

FrontEnd ReadFrontEnd(Safetensors& file) {
  const auto features = JsonMetadata(file, "features");
  if (features.contains("waveform")) return WaveformFrontEnd(features.at("waveform").get<WaveformOptions>());
  const bool stored = features.contains("stored_dim");
  FrontEnd front_end{stored ? Fbank() : Fbank(features.at("fbank").get<FbankOptions>()),
                     features.at("subtract_utterance_mean").get<bool>(), features.value("sliding_mean_frames", 0),
                     features.value("speech_only", false)};
  if (stored) front_end.stored_dim = features.at("stored_dim").get<int64_t>();
  if (front_end.Dim() < 1) throw Error(fmt::format("its 'stored_dim' is {}", front_end.Dim()));
  const auto read = [&](const std::string& name) {
    const std::span<const float> values = file.Read(name, {front_end.Dim()});
    return std::vector(values.begin(), values.end());
  };
  front_end.mean = read("features.mean");
  front_end.scale = read("features.scale");
  return front_end;
}

nlohmann::json DescribeFrontEnd(const FrontEnd& front_end) {
  if (front_end.waveform) return {{"waveform", *front_end.waveform}};
  nlohmann::json features = {{"subtract_utterance_mean", front_end.subtract_utterance_mean},
                             {"sliding_mean_frames", front_end.sliding_mean_frames},
                             {"speech_only", front_end.speech_only}};
  if (front_end.stored_dim) {
    features["stored_dim"] = *front_end.stored_dim;
  } else {
    features["fbank"] = front_end.fbank.Options();
  }
  return features;
}

Model FromFile(Safetensors& file, std::optional<Task> task, Device& device, ElementType precision, WeightUse use) {
  if (const std::string& version = Metadata(file, "senone_format");
      version != kFirstFormat && version != kWaveformFormat) {
    throw Error(fmt::format("its format is version {}, and this release reads up to {}", version, kWaveformFormat));
  }
  FrontEnd front_end = ReadFrontEnd(file);
  ModelOutputs outputs = ReadOutputs(file);
  CheckTask(static_cast<Task>(outputs.index()), task);
  NetworkFile network_file{"its network", Metadata(file, "network")};

  // All tensors are found first, so that a damaged network description cannot ask for more memory than the file has.
  const Network network = BuildNetworkFor(outputs, network_file, front_end);
  const std::vector<ParameterSpec>& specs = network.parameters();
  for (const ParameterSpec& spec : specs) file.Check(spec.name, StoredShape(spec));
  Model model(std::move(front_end), std::move(outputs), std::move(network_file), device, precision, use);
  for (size_t i = 0; i < specs.size(); ++i) file.ReadInto({specs[i].name}, StoredShape(specs[i]), model.parameters[i]);
  return model;
}

}  // namespace

Network BuildModelNetwork(const NetworkFile& file, const FrontEnd& front_end, std::optional<int64_t> classes) {
  Network network = file.Build(front_end.Dim(), classes.value_or(0));
  const auto refuse = [&](std::string_view cause) { throw Error(fmt::format("{}: {}", file.name, cause)); };
  if (!classes) {
    if (!network.Pools() || !network.IsPooled(EmbeddingValue(network)))
      refuse("a speaker model needs a pooling layer before its embedding and its end");
  } else if (network.Pools()) {
    refuse("a recogniser needs an output for each frame, but this network pools them; is it for --task speaker?");
  } else if (network.output().dim != *classes) {
    refuse(fmt::format("the network has {} outputs where {} are needed; end it with an affine layer that has no 'dim'",
                       network.output().dim, *classes));
  }
  return network;
}

Network BuildNetworkFor(const ModelOutputs& outputs, const NetworkFile& file, const FrontEnd& front_end) {
  if (std::holds_alternative<FrameEncoding>(outputs)) return file.Build(front_end.Dim());
  return BuildModelNetwork(file, front_end, CountOf(outputs));
}

void CheckTask(Task found, std::optional<Task> needed) {
  if (!needed || needed == found) return;
  const bool can_be_tuned = found == Task::kEncoder && needed == Task::kAsr;
  throw Error(fmt::format("it is {}, and this command needs {}{}", NamesOf(found).model, NamesOf(*needed).needed,
                          can_be_tuned ? "; fine-tune it first, with 'senone train DATA OUT --init MODEL'" : ""));
}

Model::Model(FrontEnd features, ModelOutputs meaning, NetworkFile file, Device& device, ElementType precision,
             WeightUse use)
    : front_end(std::move(features)),
      outputs(std::move(meaning)),
      network_file(std::move(file)),
      network(BuildNetworkFor(outputs, network_file, front_end)),
      parameters(network, device, precision, use) {}

const TokenSet& Model::Tokens() const {
  if (task() != Task::kAsr) throw Error(fmt::format("{} has no tokens", NamesOf(task()).model));
  return std::get<TokenSet>(outputs);
}

Network Model::EmbeddingNetwork() const { return network.UpTo(EmbeddingValue(network)); }

NetworkFile Model::RecognizerNetworkFile() const {
  if (task() != Task::kEncoder) return network_file;
  // An encoder's list of layers is the last thing in its file, and has a comma after each.
  NetworkFile file = network_file;
  file.text.insert(file.text.rfind(']'), "  { type = \"affine\" },\n");
  return file;
}

bool Model::IsAt(const std::filesystem::path& path) {
  std::error_code not_a_path;
  if (is_directory(path, not_a_path)) return true;
  if (!is_regular_file(path, not_a_path)) return false;
  // The JSON header follows its length, which takes eight bytes.
  std::ifstream file(path, std::ios::binary);
  return file.seekg(sizeof(uint64_t)).get() == '{';
}

bool Model::IsOwnFile(const std::filesystem::path& path) {
  return Safetensors(path).metadata().contains("senone_format");
}

Model Model::Load(const std::filesystem::path& path, std::optional<Task> task, Device& device, ElementType precision,
                  WeightUse use) {
  const std::filesystem::path file_path = is_directory(path) ? path / kFileName : path;
  Safetensors file(file_path);
  try {
    return FromFile(file, task, device, precision, use);
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot load {}: {}", file_path.string(), error.what()));
  }
}

void Model::Save(const std::filesystem::path& path, const TensorMetadata& notes) const {
  TensorMetadata metadata = {{"senone_format", front_end.waveform ? kWaveformFormat : kFirstFormat},
                             {"network", network_file.text},
                             {"task", NamesOf(task()).in_file},
                             {"features", DescribeFrontEnd(front_end).dump()}};
  metadata.insert(notes.begin(), notes.end());
  if (const auto* tokens = std::get_if<TokenSet>(&outputs)) metadata.merge(tokens->ToMetadata());
  if (const auto* counts = std::get_if<ClassCounts>(&outputs))
    metadata["class_counts"] = nlohmann::json(*counts).dump();
  std::map<std::string, TensorToWrite> tensors;
  if (!front_end.waveform) {
    tensors["features.mean"] = {{front_end.Dim()}, [&] { return front_end.mean; }};
    tensors["features.scale"] = {{front_end.Dim()}, [&] { return front_end.scale; }};
  }
  for (size_t i = 0; i < network.parameters().size(); ++i) {
    const ParameterSpec& spec = network.parameters()[i];
    tensors[spec.name] = {StoredShape(spec), [this, i] { return parameters.Get(i); }};
  }
  WriteSafetensors(path, metadata, tensors);
}

void Model::SaveInFolder(const std::filesystem::path& folder, const TensorMetadata& notes) const {
  const std::filesystem::path path = folder / kFileName;
  std::filesystem::path kept;
  if (is_regular_file(path)) {
    // The earlier model keeps its name until the new one is whole: a run that is killed meanwhile may start from it.
    const std::filesystem::path staged = folder / kStagedFileName;
    Save(staged, notes);
    kept = FreeNameBeside(path, "earlier");
    std::filesystem::rename(path, kept);
    std::filesystem::rename(staged, path);
  } else {
    Save(path, notes);
  }
  if (!kept.empty()) fmt::print(stderr, "kept the folder's earlier model as {}\n", kept.string());
  fmt::print(stderr, "wrote {}\n", path.string());
}

}  // namespace senone
