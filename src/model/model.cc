#include "src/model/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cudamatrix/error.h"
#include "src/model/safetensors.h"

namespace senone {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FbankOptions, sample_rate, num_bins, frame_length_ms, frame_shift_ms, low_frequency,
                                   high_frequency, preemphasis, remove_dc_offset, snip_edges)

namespace {

constexpr const char* kFormatVersion = "1";

Network BuildRecognizer(const NetworkFile& file, const FrontEnd& front_end, const TokenSet& tokens) {
  Network network = file.Build(front_end.Dim(), tokens.Size());
  if (network.Pools())
    throw Error(fmt::format("{}: a recogniser needs an output for each frame, but this network pools them", file.name));
  if (network.output().dim != tokens.Size()) {
    throw Error(fmt::format(
        "{}: the network has {} outputs but there are {} tokens; end it with an affine layer that has no 'dim'",
        file.name, network.output().dim, tokens.Size()));
  }
  return network;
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

Model FromFile(const Safetensors& file, Device& device, ElementType precision) {
  if (const std::string& version = Metadata(file, "senone_format"); version != kFormatVersion) {
    throw Error(fmt::format("its format is version {}, and this release reads version {}", version, kFormatVersion));
  }
  const auto features = nlohmann::json::parse(Metadata(file, "features"));
  FrontEnd front_end{Fbank(features.at("fbank").get<FbankOptions>()),
                     features.at("subtract_utterance_mean").get<bool>()};
  front_end.mean = Values(file, "features.mean", 1, front_end.Dim());
  front_end.scale = Values(file, "features.scale", 1, front_end.Dim());
  TokenSet tokens(ParseTokenKind(Metadata(file, "token_kind")),
                  nlohmann::json::parse(Metadata(file, "tokens")).get<std::vector<std::string>>());
  NetworkFile network_file{"its network", Metadata(file, "network")};

  // All tensors are found first, so that a damaged network description cannot ask for more memory than the file has.
  std::vector<const std::vector<float>*> values;
  const Network network = BuildRecognizer(network_file, front_end, tokens);
  for (const ParameterSpec& spec : network.parameters())
    values.push_back(&Values(file, spec.name, spec.rows, spec.cols));
  Model model(std::move(front_end), std::move(tokens), std::move(network_file), device, precision);
  for (size_t i = 0; i < values.size(); ++i) model.parameters.Set(i, *values[i]);
  return model;
}

}  // namespace

Model::Model(FrontEnd features, TokenSet token_set, NetworkFile file, Device& device, ElementType precision)
    : front_end(std::move(features)),
      tokens(std::move(token_set)),
      network_file(std::move(file)),
      network(BuildRecognizer(network_file, front_end, tokens)),
      parameters(network, device, precision) {}

Model Model::Load(const std::filesystem::path& path, Device& device, ElementType precision) {
  const std::filesystem::path file_path = is_directory(path) ? path / kFileName : path;
  const Safetensors file = Safetensors::Read(file_path);
  try {
    return FromFile(file, device, precision);
  } catch (const std::exception& error) {
    throw Error(fmt::format("cannot load {}: {}", file_path.string(), error.what()));
  }
}

void Model::Save(const std::filesystem::path& path) const {
  const nlohmann::json features = {{"fbank", front_end.fbank.Options()},
                                   {"subtract_utterance_mean", front_end.subtract_utterance_mean}};
  Safetensors file;
  file.metadata = {{"senone_format", kFormatVersion},
                   {"network", network_file.text},
                   {"features", features.dump()},
                   {"token_kind", std::string(TokenKindName(tokens.Kind()))},
                   {"tokens", nlohmann::json(tokens.Symbols()).dump()}};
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

}  // namespace senone
