#include "src/model/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "cudamatrix/error.h"
#include "src/model/safetensors.h"

namespace senone {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FbankOptions, sample_rate, num_bins, frame_length_ms, frame_shift_ms, low_frequency,
                                   high_frequency, preemphasis, remove_dc_offset, snip_edges)

namespace {

constexpr const char* kFormatVersion = "1";

int EmbeddingValue(const Network& network) {
  return network.Find("embedding").value_or(static_cast<int>(network.values().size()) - 1);
}

struct TaskNames {
  const char* in_file;
  const char* model;
  const char* needed;
};

const TaskNames& NamesOf(Task task) {
  static constexpr std::array<TaskNames, 3> kNames{
      {{"asr", "a recogniser", "a recogniser"},
       {"speaker", "a speaker model", "a model from 'senone train --task speaker'"},
       {"hybrid", "a hybrid model for 'nnet-forward'", "a model from 'senone train --targets'"}}};
  return kNames.at(static_cast<size_t>(task));
}

std::optional<int64_t> CountOf(const ModelOutputs& outputs) {
  if (const auto* tokens = std::get_if<TokenSet>(&outputs)) return tokens->Size();
  if (const auto* counts = std::get_if<ClassCounts>(&outputs)) return std::ssize(*counts);
  return std::nullopt;
}

const std::string& Metadata(const Safetensors& file, const std::string& key) {
  const auto found = file.metadata.find(key);
  if (found == file.metadata.end()) throw Error(fmt::format("it is not a Senone model: its metadata has no '{}'", key));
  return found->second;
}

/// Vectors are stored with one dimension.
std::vector<int64_t> StoredShape(int64_t rows, int64_t cols) {
  return rows == 1 ? std::vector{cols} : std::vector{rows, cols};
}

bool AllFinite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

const std::vector<float>& Values(const Safetensors& file, const std::string& name, int64_t rows, int64_t cols) {
  const auto found = file.tensors.find(name);
  if (found == file.tensors.end()) throw Error(fmt::format("tensor '{}' is missing", name));
  const Safetensors::Tensor& tensor = found->second;
  if (tensor.shape != StoredShape(rows, cols)) {
    throw Error(fmt::format("tensor '{}' is {} but should be {}", name, fmt::join(tensor.shape, "x"),
                            fmt::join(StoredShape(rows, cols), "x")));
  }
  if (!AllFinite(tensor.values)) throw Error(fmt::format("tensor '{}' holds a value that is not finite", name));
  return tensor.values;
}

ModelOutputs ReadOutputs(const Safetensors& file) {
  const std::string task = file.metadata.contains("task") ? Metadata(file, "task") : "";
  if (task == NamesOf(Task::kSpeaker).in_file) return SpeakerEmbedding{};
  if (task == NamesOf(Task::kHybrid).in_file) {
    auto counts = nlohmann::json::parse(Metadata(file, "class_counts")).get<ClassCounts>();
    if (counts.empty() || std::ranges::min(counts) < 0 || std::ranges::max(counts) == 0)
      throw Error("its 'class_counts' are not counts");
    return counts;
  }
  return TokenSet(ParseTokenKind(Metadata(file, "token_kind")),
                  nlohmann::json::parse(Metadata(file, "tokens")).get<std::vector<std::string>>());
}

FrontEnd ReadFrontEnd(const Safetensors& file) {
  const auto features = nlohmann::json::parse(Metadata(file, "features"));
  const bool stored = features.contains("stored_dim");
  FrontEnd front_end{stored ? Fbank() : Fbank(features.at("fbank").get<FbankOptions>()),
                     features.at("subtract_utterance_mean").get<bool>(), features.value("sliding_mean_frames", 0),
                     features.value("speech_only", false)};
  if (stored) front_end.stored_dim = features.at("stored_dim").get<int64_t>();
  front_end.mean = Values(file, "features.mean", 1, front_end.Dim());
  front_end.scale = Values(file, "features.scale", 1, front_end.Dim());
  return front_end;
}

Model FromFile(const Safetensors& file, std::optional<Task> task, Device& device, ElementType precision) {
  if (const std::string& version = Metadata(file, "senone_format"); version != kFormatVersion) {
    throw Error(fmt::format("its format is version {}, and this release reads version {}", version, kFormatVersion));
  }
  FrontEnd front_end = ReadFrontEnd(file);
  ModelOutputs outputs = ReadOutputs(file);
  if (const auto found = static_cast<Task>(outputs.index()); task && task != found)
    throw Error(fmt::format("it is {}, and this command needs {}", NamesOf(found).model, NamesOf(*task).needed));
  NetworkFile network_file{"its network", Metadata(file, "network")};

  // All tensors are found first, so that a damaged network description cannot ask for more memory than the file has.
  std::vector<const std::vector<float>*> values;
  const Network network = BuildModelNetwork(network_file, front_end, CountOf(outputs));
  for (const ParameterSpec& spec : network.parameters())
    values.push_back(&Values(file, spec.name, spec.rows, spec.cols));
  Model model(std::move(front_end), std::move(outputs), std::move(network_file), device, precision);
  for (size_t i = 0; i < values.size(); ++i) model.parameters.Set(i, *values[i]);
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

Model::Model(FrontEnd features, ModelOutputs meaning, NetworkFile file, Device& device, ElementType precision)
    : front_end(std::move(features)),
      outputs(std::move(meaning)),
      network_file(std::move(file)),
      network(BuildModelNetwork(network_file, front_end, CountOf(outputs))),
      parameters(network, device, precision) {}

const TokenSet& Model::Tokens() const {
  if (task() != Task::kAsr) throw Error(fmt::format("{} has no tokens", NamesOf(task()).model));
  return std::get<TokenSet>(outputs);
}

Network Model::EmbeddingNetwork() const { return network.UpTo(EmbeddingValue(network)); }

bool Model::IsAt(const std::filesystem::path& path) {
  std::error_code not_a_path;
  if (is_directory(path, not_a_path)) return true;
  if (!is_regular_file(path, not_a_path)) return false;
  // The JSON header follows its length, which takes eight bytes.
  std::ifstream file(path, std::ios::binary);
  return file.seekg(sizeof(uint64_t)).get() == '{';
}

Model Model::Load(const std::filesystem::path& path, std::optional<Task> task, Device& device, ElementType precision) {
  const std::filesystem::path file_path = is_directory(path) ? path / kFileName : path;
  const Safetensors file = Safetensors::Read(file_path);
  try {
    return FromFile(file, task, device, precision);
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot load {}: {}", file_path.string(), error.what()));
  }
}

void Model::Save(const std::filesystem::path& path) const {
  nlohmann::json features = {{"subtract_utterance_mean", front_end.subtract_utterance_mean},
                             {"sliding_mean_frames", front_end.sliding_mean_frames},
                             {"speech_only", front_end.speech_only}};
  if (front_end.stored_dim) {
    features["stored_dim"] = *front_end.stored_dim;
  } else {
    features["fbank"] = front_end.fbank.Options();
  }
  Safetensors file;
  file.metadata = {{"senone_format", kFormatVersion},
                   {"network", network_file.text},
                   {"task", NamesOf(task()).in_file},
                   {"features", features.dump()}};
  if (const auto* tokens = std::get_if<TokenSet>(&outputs)) {
    file.metadata["token_kind"] = TokenKindName(tokens->Kind());
    file.metadata["tokens"] = nlohmann::json(tokens->Symbols()).dump();
  }
  if (const auto* counts = std::get_if<ClassCounts>(&outputs))
    file.metadata["class_counts"] = nlohmann::json(*counts).dump();
  file.tensors["features.mean"] = {{front_end.Dim()}, front_end.mean};
  file.tensors["features.scale"] = {{front_end.Dim()}, front_end.scale};
  for (size_t i = 0; i < network.parameters().size(); ++i) {
    const ParameterSpec& spec = network.parameters()[i];
    const Safetensors::Tensor& tensor =
        file.tensors[spec.name] = {StoredShape(spec.rows, spec.cols), parameters.Get(i)};
    if (!AllFinite(tensor.values))
      throw Error(fmt::format("{} was not written: '{}' is not finite", path.string(), spec.name));
  }
  file.Write(path);
}

void Model::SaveInFolder(const std::filesystem::path& folder) const {
  const std::filesystem::path path = folder / kFileName;
  std::filesystem::path kept;
  if (is_regular_file(path)) {
    for (int n = 1; kept.empty() || exists(symlink_status(kept)); ++n)
      kept = folder / fmt::format("model-earlier-{}.safetensors", n);
    std::filesystem::rename(path, kept);
  }
  try {
    Save(path);
  } catch (...) {
    if (!kept.empty()) std::filesystem::rename(kept, path);
    throw;
  }
  if (!kept.empty()) fmt::print(stderr, "kept the folder's earlier model as {}\n", kept.string());
  fmt::print(stderr, "wrote {}\n", path.string());
}

}  // namespace senone
