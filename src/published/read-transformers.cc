#include "src/published/read-transformers.h"

#include <algorithm>
#include <set>

#include "src/io/error-label.h"
#include "src/model/weight-layout.h"
#include "src/published/translation.h"
#include "src/published/vocabulary.h"

namespace senone {
namespace {

using Form = TensorLink::Form;

EncoderConfig ReadConfig(const FindFile& find) {
  const auto path = find(kConfigFile);
  if (!path) throw Error(fmt::format("it is not a Senone model, and has no {}", kConfigFile));
  const Json json = ReadJsonObject(*path);
  return WithErrorLabel(kConfigFile, [&] { return EncoderConfig::FromJson(json); });
}

FrontEnd ReadFrontEnd(const FindFile& find, const EncoderConfig& config) {
  WaveformOptions options{.row_samples = config.RowSamples()};
  auto path = find(kPreprocessorFile);
  if (!path) path = find("processor_config.json");  // Where newer releases put the same settings.
  if (!path) return WaveformFrontEnd(options);
  const Json file = ReadJsonObject(*path);
  const Json& json = file.contains("feature_extractor") ? file.at("feature_extractor") : file;
  return WithErrorLabel(path->filename().string(), [&] {
    int feature_size = 1;
    ReadSetting(json, "feature_size", feature_size);
    if (feature_size != 1) throw Error(fmt::format("'feature_size' is {}, but a waveform's is 1", feature_size));
    ReadSetting(json, "sampling_rate", options.sample_rate);
    ReadSetting(json, "do_normalize", options.normalize);
    return WaveformFrontEnd(options);
  });
}

std::set<std::string> ShardNames(const std::filesystem::path& index) {
  std::map<std::string, std::string> shard_of_tensor;
  ReadSetting(ReadJsonObject(index), "weight_map", shard_of_tensor);
  std::set<std::string> names;
  for (const auto& [tensor, name] : shard_of_tensor) {
    if (name.find_first_of(std::string("/\0", 2)) != std::string::npos || !name.ends_with(".safetensors"))
      throw Error(fmt::format("'{}' is not a safetensors file in the model's own folder", name));
    names.insert(name);
  }
  if (names.empty()) throw Error("its 'weight_map' names no file");
  return names;
}

Safetensors OpenWeights(const FindFile& find) {
  if (const auto path = find(kWeightsFile)) return Safetensors(*path);
  const auto index = find(kShardIndexFile);
  if (!index) throw Error(fmt::format("it has no {}. {}", kWeightsFile, kHowToConvertPickles));
  Safetensors weights;
  for (const std::string& name : WithErrorLabel(index->string(), [&] { return ShardNames(*index); })) {
    const auto path = find(name);
    if (!path) throw Error(fmt::format("{} is missing", name));
    weights.Add(*path);
  }
  return weights;
}

/// The tensors of a link, with their shapes. A normed convolution's are its lengths and then its directions.
std::vector<std::pair<std::string, TensorShape>> StoredTensors(const TensorLink& link, const Safetensors& weights) {
  std::vector<std::pair<std::string, TensorShape>> tensors;
  for (const std::string& name : link.names) {
    if (link.form == Form::kNormedConvolution) {
      const std::string newer = name + "parametrizations.weight.original";
      const bool is_newer = weights.Has(newer + "0") || weights.Has(newer + "1");
      tensors.emplace_back(is_newer ? newer + "0" : name + "weight_g", TensorShape{1, 1, link.shape.back()});
      tensors.emplace_back(is_newer ? newer + "1" : name + "weight_v", link.shape);
    } else {
      tensors.emplace_back(name, link.shape);
    }
  }
  return tensors;
}

/// From each tap's length followed by the directions.
std::span<const float> FoldLengths(std::span<float> values, int64_t taps, const std::string& name) {
  const std::span<float> directions = values.subspan(taps);
  std::vector<float> scales = TapLengths(directions, taps);
  if (std::ranges::min(scales) == 0) throw Error(fmt::format("tensor '{}' has a tap that is all zeros", name));
  std::ranges::transform(values.first(taps), scales, scales.begin(), std::divides<>());
  for (auto row = directions.begin(); row != directions.end(); row += taps)
    std::transform(row, row + taps, scales.begin(), row, std::multiplies<>());
  return directions;
}

/// For the forms whose values do not lie as ours do.
std::vector<float> ReadRearranged(const TensorLink& link, int blank, Safetensors& weights) {
  const auto tensors = StoredTensors(link, weights);
  std::vector<float> all;
  for (const auto& [name, shape] : tensors) {
    const std::span<const float> values = weights.Read(name, shape);
    all.insert(all.end(), values.begin(), values.end());
  }
  if (link.form == Form::kByToken) {
    const int64_t cols = std::ssize(all) / link.shape.front();
    if (blank > 0) std::swap_ranges(all.begin(), all.begin() + cols, all.begin() + blank * cols);
  } else if (link.form == Form::kAttentionBiases) {
    std::fill_n(all.begin() + link.shape.front(), link.shape.front(), 0.0F);
  } else {
    const int64_t taps = link.shape[2];
    const bool normed = link.form == Form::kNormedConvolution;
    all = SwapInnerDimensions(normed ? FoldLengths(all, taps, tensors.back().first) : all, link.shape[1], taps);
  }
  return all;
}

}  // namespace

Model ReadTransformersModel(const FindFile& find, std::optional<Task> task, Device& device, ElementType precision,
                            WeightUse use) {
  const EncoderConfig config = ReadConfig(find);
  FrontEnd front_end = ReadFrontEnd(find, config);
  const bool names_head = std::ranges::count(config.architectures, config.ClassName("ForCTC")) > 0;
  if (!config.architectures.empty()) CheckTask(names_head ? Task::kAsr : Task::kEncoder, task);
  Safetensors weights = OpenWeights(find);

  std::optional<PublishedVocabulary> vocabulary;
  if (names_head || (config.architectures.empty() && weights.Has("lm_head.weight"))) {
    weights.Check("lm_head.weight", {config.vocab_size, config.hidden_size});  // Before a list of that size is made.
    vocabulary = ReadVocabulary(find, config);
    if (!vocabulary && task) throw Error(fmt::format("it has no {} to say what its outputs are", kVocabularyFile));
    if (!vocabulary) fmt::print(stderr, "warning: the model has no {}, so its CTC head is left out\n", kVocabularyFile);
  }
  const int blank = vocabulary ? vocabulary->published_blank : 0;
  ModelOutputs outputs = vocabulary ? ModelOutputs(std::move(vocabulary->tokens)) : FrameEncoding{};
  CheckTask(static_cast<Task>(outputs.index()), task);

  const std::string prefix = config.model_type + ".";
  const Translation translation(config, vocabulary.has_value(), weights.HasNameFrom(prefix) ? prefix : "");
  // All tensors are found first, so that a configuration cannot ask for more memory than the files have.
  for (const auto& [parameter, link] : translation.links) {
    for (const auto& [name, shape] : StoredTensors(link, weights)) weights.Check(name, shape);
  }
  Model model(std::move(front_end), std::move(outputs), translation.ToNetworkFile(), device, precision, use);
  const std::vector<ParameterSpec>& specs = model.network.parameters();
  for (size_t i = 0; i < specs.size(); ++i) {
    const TensorLink& link = translation.links.at(specs[i].name);
    if (link.form == Form::kStacked) {
      weights.ReadInto(link.names, link.shape, model.parameters[i]);
    } else {
      model.parameters.Set(i, ReadRearranged(link, blank, weights));
    }
  }
  return model;
}

}  // namespace senone
