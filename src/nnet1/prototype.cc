#include "src/nnet1/prototype.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <sstream>
#include <variant>

#include "src/io/error-label.h"
#include "src/io/line-reader.h"
#include "src/nnet1/c-random.h"
#include "src/nnet1/integer-list.h"
#include "src/nnet1/model-file.h"
#include "src/nnet1/token-reader.h"
#include "src/tables/extended-input.h"
#include "src/tables/object-reader.h"

namespace senone {
namespace {

using enum Nnet1Kind;
using Words = std::vector<std::string>;

/// What a line says about the starting values. A file does not keep these.
struct Recipe {
  float stddev = 0.1F;
  float bias_mean = -2;
  float bias_range = 2;
  float half_range = 0.1F;
  float constant = 0;
  float alpha = 1;
  float beta = 0;
  float visible_mean = 0;
  float visible_range = 0;
  float hidden_mean = 0;
  float hidden_range = 0;
  std::string matrix_file;
  std::string cmvn_file;
  std::string visible_type;
  std::string hidden_type;
  Words nested_models;
  Words nested_prototypes;
};

struct RecipeTag {
  std::string_view name;
  std::variant<float Recipe::*, std::string Recipe::*, Words Recipe::*> field;
  std::vector<Nnet1Kind> kinds;
};

const std::vector<RecipeTag>& RecipeTags() {
  static const std::vector<RecipeTag> kTags{{"<ParamStddev>", &Recipe::stddev, {kAffine, kLinear, kConvolution, kRbm}},
                                            {"<BiasMean>", &Recipe::bias_mean, {kAffine, kConvolution}},
                                            {"<BiasRange>", &Recipe::bias_range, {kAffine, kConvolution}},
                                            {"<ReadMatrix>", &Recipe::matrix_file, {kLinear}},
                                            {"<ParamRange>", &Recipe::half_range, {kLstm, kBlstm}},
                                            {"<InitParam>", &Recipe::constant, {kAddShift, kRescale}},
                                            {"<Alpha>", &Recipe::alpha, {kParametricRelu}},
                                            {"<Beta>", &Recipe::beta, {kParametricRelu}},
                                            {"<VisibleType>", &Recipe::visible_type, {kRbm}},
                                            {"<HiddenType>", &Recipe::hidden_type, {kRbm}},
                                            {"<VisibleBiasMean>", &Recipe::visible_mean, {kRbm}},
                                            {"<VisibleBiasRange>", &Recipe::visible_range, {kRbm}},
                                            {"<HiddenBiasMean>", &Recipe::hidden_mean, {kRbm}},
                                            {"<HiddenBiasRange>", &Recipe::hidden_range, {kRbm}},
                                            {"<VisibleBiasCmvnFilename>", &Recipe::cmvn_file, {kRbm}},
                                            {"<NestedNnet>", &Recipe::nested_models, {kParallel}},
                                            {"<NestedNnetFilename>", &Recipe::nested_models, {kParallel}},
                                            {"<NestedNnetProto>", &Recipe::nested_prototypes, {kParallel}}};
  return kTags;
}

/// Up to a closing tag or the end of the line.
Words ReadUntilClosed(TokenReader& in) {
  Words words;
  while (!in.AtEnd()) {
    std::string word = in.Word();
    if (word.starts_with("</")) break;
    words.push_back(std::move(word));
  }
  return words;
}

std::string RefuseCommand(std::string word) {
  if (word.find('|') == std::string::npos) return word;
  throw Error(fmt::format("'{}' has a '|', but a prototype cannot run a command", word));
}

void ReadField(TokenReader& in, float& field) { field = in.Float(); }
void ReadField(TokenReader& in, std::string& field) { field = RefuseCommand(in.Word()); }
void ReadField(TokenReader& in, Words& field) {
  std::ranges::transform(ReadUntilClosed(in), std::back_inserter(field), RefuseCommand);
}

/// "5", "3:5" or "0:2:8", with the step in the middle.
void AppendRange(const std::string& range, Nnet1Layer& layer) {
  const std::vector<int32_t> parts = ParseIntegerList(range);
  const int64_t step = parts.size() == 3 ? parts[1] : 1;
  if (parts.size() > 3 || step < 1 || parts.front() > parts.back())
    throw Error(fmt::format("'{}' is not a rising range such as 3:5 or 0:2:8", range));
  for (int64_t value = parts.front(); value <= parts.back(); value += step) {
    if (std::ssize(layer.list) >= layer.output_dim)
      throw Error(fmt::format("'{}' makes the list longer than the output dim, {}", range, layer.output_dim));
    layer.list.push_back(static_cast<int32_t>(value));
  }
}

void ReadTag(TokenReader& in, Nnet1Layer& layer, Recipe& recipe) {
  if (in.TakeSetting(layer)) return;
  const std::string name = in.Word();
  const bool lists = layer.kind == kSplice || layer.kind == kCopy;
  const auto tag = std::ranges::find(RecipeTags(), name, &RecipeTag::name);
  WithErrorLabel(name, [&] {
    if (lists && name == "<ReadVector>") {
      layer.list = in.Integers();
    } else if (lists && name == "<BuildVector>") {
      for (const std::string& range : ReadUntilClosed(in)) AppendRange(range, layer);
    } else if (layer.kind == kBlockSoftmax && name == "<BlockDims>") {
      layer.list = ParseIntegerList(in.Word());
    } else if (tag != RecipeTags().end() && std::ranges::count(tag->kinds, layer.kind) > 0) {
      std::visit([&](auto field) { ReadField(in, recipe.*field); }, tag->field);
    } else {
      throw Error("the component has no such tag");
    }
  });
}

/// The logit of each feature's mean, which the first shift of a normalising model takes away.
std::vector<float> LogitsOfMeans(const std::string& cmvn_file) {
  const Nnet1Model cmvn = ReadNnet1(cmvn_file);
  if (cmvn.layers.empty() || cmvn.layers[0].kind != kAddShift)
    throw Error(fmt::format("{} does not start with <AddShift>", cmvn_file));
  std::vector<float> logits = cmvn.layers[0].arrays[0].values;
  for (float& value : logits) {
    const double mean = std::clamp(-value, 0.0001F, 0.9999F);
    value = static_cast<float>(std::log(mean / (1 - mean)));
  }
  return logits;
}

class Initializer {
 public:
  Initializer(uint32_t seed, int64_t most_values) : random_(seed), most_values_(most_values) {}

  Nnet1Model Model(std::string_view name, int depth) {
    if (depth > kMaxNnet1Nesting) throw Error(fmt::format("prototypes are nested more than {} deep", kMaxNnet1Nesting));
    const NamedBytes file = ReadExtended(name);
    Nnet1Model model;
    LineReader lines(file.name, file.bytes);
    while (const std::optional<std::string_view> line = lines.Next()) {
      std::istringstream text{std::string(*line)};
      TokenReader in(text, /*binary=*/false);
      if (in.AtEnd() || in.Take("<NnetProto>") || in.Take("</NnetProto>")) continue;
      const std::string marker = in.Word();
      WithErrorLabel(fmt::format("{}:{}: {}", file.name, lines.Number(), marker),
                     [&] { AppendLayer(Layer(in, TypeWithMarker(marker).kind, depth), model); });
    }
    return model;
  }

 private:
  Nnet1Layer Layer(TokenReader& in, Nnet1Kind kind, int depth) {
    Nnet1Layer layer{.kind = kind};
    in.Expect("<InputDim>");
    layer.input_dim = in.Integer();
    in.Expect("<OutputDim>");
    layer.output_dim = in.Integer();
    CheckDims(layer);
    Recipe recipe;
    while (!in.AtEnd()) ReadTag(in, layer, recipe);
    for (const std::string& name : recipe.nested_models) CountModel(layer.branches.emplace_back(ReadNnet1(name)));
    for (const std::string& name : recipe.nested_prototypes) layer.branches.push_back(Model(name, depth + 1));
    CheckSettings(layer);
    Count(layer);

    const std::vector<Nnet1Array> arrays = ArraysOf(layer);
    for (const Nnet1Array& array : arrays) {
      const int64_t rows = std::max<int64_t>(array.rows, 1);
      layer.arrays.push_back({rows, array.cols, std::vector<float>(rows * array.cols)});
    }
    Fill(recipe, layer);
    for (size_t i = 0; i < arrays.size(); ++i) CheckArray(arrays[i], layer.arrays[i]);
    return layer;
  }

  /// The limits are on the whole, because a few short files that name each other can describe any amount.
  void Count(const Nnet1Layer& layer) {
    constexpr int kMostLayers = 10000;
    if (++layers_ > kMostLayers) throw Error(fmt::format("the model would have more than {} components", kMostLayers));
    values_ += std::ssize(layer.list);
    for (const Nnet1Array& array : ArraysOf(layer)) values_ += std::max<int64_t>(array.rows, 1) * array.cols;
    if (values_ > most_values_)
      throw Error(fmt::format("it brings the model to {} values; the limit is {}", values_, most_values_));
  }

  void CountModel(const Nnet1Model& model) {
    for (const Nnet1Layer& layer : model.layers) {
      Count(layer);
      for (const Nnet1Model& branch : layer.branches) CountModel(branch);
    }
  }

  void Fill(const Recipe& recipe, Nnet1Layer& layer) {
    std::vector<HostMatrix<float>>& arrays = layer.arrays;
    switch (layer.kind) {
      case kAffine:
      case kConvolution:
        Gaussian(recipe.stddev, arrays[0]);
        return Uniform(recipe.bias_mean, recipe.bias_range, arrays[1]);
      case kLinear:
        if (recipe.matrix_file.empty()) return Gaussian(recipe.stddev, arrays[0]);
        return WithErrorLabel(recipe.matrix_file, [&] { ObjectReader().ReadAt(recipe.matrix_file, arrays[0]); });
      case kAddShift:
      case kRescale:
        std::ranges::fill(arrays[0].values, recipe.constant);
        return;
      case kParametricRelu:
        std::ranges::fill(arrays[0].values, recipe.alpha);
        std::ranges::fill(arrays[1].values, recipe.beta);
        return;
      case kLstm:
      case kBlstm:
        return FillLstm(recipe, layer);
      case kRbm:
        return FillRbm(recipe, layer);
      default:
        return;
    }
  }

  void FillLstm(const Recipe& recipe, Nnet1Layer& layer) {
    for (HostMatrix<float>& array : layer.arrays) Uniform(0, 2 * recipe.half_range, array);
    if (layer.kind != kBlstm) return;
    for (const size_t bias : {size_t{2}, layer.arrays.size() / 2 + 2}) {
      const std::span<float> gates = layer.arrays[bias].values;
      for (float& forget_gate : gates.subspan(gates.size() / 2, layer.cell_dim)) forget_gate += 1;
    }
  }

  void FillRbm(const Recipe& recipe, Nnet1Layer& layer) {
    layer.visible = WithErrorLabel("<VisibleType>", [&] { return RbmUnitsNamed(recipe.visible_type); });
    layer.hidden = WithErrorLabel("<HiddenType>", [&] { return RbmUnitsNamed(recipe.hidden_type); });
    Gaussian(recipe.stddev, layer.arrays[0]);
    Uniform(recipe.hidden_mean, recipe.hidden_range, layer.arrays[2]);
    if (recipe.cmvn_file.empty()) return Uniform(recipe.visible_mean, recipe.visible_range, layer.arrays[1]);
    layer.arrays[1].values = LogitsOfMeans(recipe.cmvn_file);
    layer.arrays[1].cols = std::ssize(layer.arrays[1].values);
  }

  // These round as Kaldi does, to give the same bits.

  void Gaussian(float stddev, HostMatrix<float>& array) {
    const auto draw = [&] { return static_cast<float>((random_.Next() + 1.0) / (RAND_MAX + 2.0)); };
    for (float& value : array.values) {
      const float radius = std::sqrt(-2 * std::log(draw()));
      value = radius * std::cos(static_cast<float>(2 * std::numbers::pi * draw())) * stddev;
    }
  }

  void Uniform(float mean, float range, HostMatrix<float>& array) {
    const auto least = static_cast<float>(mean - range / 2.0);
    for (float& value : array.values)
      value = static_cast<float>(random_.Next()) / static_cast<float>(RAND_MAX) * range + least;
  }

  CRandom random_;
  int64_t most_values_;
  int64_t values_ = 0;
  int layers_ = 0;
};

}  // namespace

Nnet1Model InitializeNnet1(std::string_view name, uint32_t seed, int64_t most_values) {
  return Initializer(seed, most_values).Model(name, 0);
}

}  // namespace senone
