#include "src/nnet1/layer-types.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

namespace senone {
namespace {

using enum Nnet1Kind;
using Layer = Nnet1Layer;

/// Far past any real model, yet a table with an entry for each column stays small: no weights need back such a size.
constexpr int64_t kMaxSize = int64_t{1} << 20U;

const std::vector<Nnet1Type>& Types() {
  constexpr Nnet1Tag kRate{"<LearnRateCoef>", &Layer::rate_coef};
  constexpr Nnet1Tag kBiasRate{"<BiasLearnRateCoef>", &Layer::bias_rate_coef};
  constexpr Nnet1Tag kMaxNorm{"<MaxNorm>", &Layer::max_norm};
  static const std::vector<Nnet1Tag> kPoolTags{
      {"<PoolSize>", &Layer::size}, {"<PoolStep>", &Layer::step}, {"<PoolStride>", &Layer::stride}};
  static const std::vector<Nnet1Tag> kLstmTags{{"<CellDim>", &Layer::cell_dim},
                                               kRate,
                                               kBiasRate,
                                               {"<CellClip>", &Layer::cell_clip},
                                               {"<DiffClip>", &Layer::gate_gradient_clip},
                                               {"<CellDiffClip>", &Layer::cell_gradient_clip},
                                               {"<GradClip>", &Layer::gradient_clip}};
  static const std::vector<Nnet1Type> kTypes{
      {kAffine, "<AffineTransform>", {kRate, kBiasRate, kMaxNorm}},
      {kLinear, "<LinearTransform>", {kRate}},
      {kSigmoid, "<Sigmoid>"},
      {kTanh, "<Tanh>"},
      {kSoftmax, "<Softmax>"},
      {kHiddenSoftmax, "<HiddenSoftmax>"},
      {.kind = kBlockSoftmax, .marker = "<BlockSoftmax>", .has_list = true},
      {kParametricRelu,
       "<ParametricRelu>",
       {{"<AlphaLearnRateCoef>", &Layer::alpha_rate_coef}, {"<BetaLearnRateCoef>", &Layer::beta_rate_coef}}},
      {kDropout, "<Dropout>", {{"<DropoutRate>", &Layer::dropout_rate}}},
      {.kind = kSplice, .marker = "<Splice>", .has_list = true},
      {.kind = kCopy, .marker = "<Copy>", .has_list = true},
      {kAddShift, "<AddShift>", {kRate}},
      {kRescale, "<Rescale>", {kRate}},
      {kLengthNorm, "<LengthNormComponent>"},
      {kConvolution,
       "<ConvolutionalComponent>",
       {{"<PatchDim>", &Layer::size},
        {"<PatchStep>", &Layer::step},
        {"<PatchStride>", &Layer::stride},
        kRate,
        kBiasRate,
        kMaxNorm}},
      {kMaxPooling, "<MaxPoolingComponent>", kPoolTags},
      {kAveragePooling, "<AveragePoolingComponent>", kPoolTags},
      {kLstm, "<LstmProjected>", kLstmTags},
      {kBlstm, "<BlstmProjected>", kLstmTags},
      {kRbm, "<Rbm>"},
      {kParallel, "<ParallelComponent>"}};
  return kTypes;
}

bool SameIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

void AddLstmArrays(const Layer& layer, const std::string& prefix, int64_t outputs, std::vector<Nnet1Array>& arrays) {
  const KaldiRule weight{.rate_factor = layer.rate_coef, .gradient_clip = std::max(layer.gradient_clip, 0.0F)};
  const KaldiRule bias{.rate_factor = layer.bias_rate_coef, .gradient_clip = weight.gradient_clip};
  const int64_t cells = layer.cell_dim;
  arrays.insert(arrays.end(), {{prefix + "w_gifo_x_", 4 * cells, layer.input_dim, weight},
                               {prefix + "w_gifo_r_", 4 * cells, outputs, weight},
                               {prefix + "bias_", 0, 4 * cells, bias},
                               {prefix + "peephole_i_c_", 0, cells, bias},
                               {prefix + "peephole_f_c_", 0, cells, bias},
                               {prefix + "peephole_o_c_", 0, cells, bias},
                               {prefix + "w_r_m_", outputs, cells, weight}});
}

void CheckWithin(std::string_view what, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) throw Error(fmt::format("{} is {}, outside {} to {}", what, value, least, most));
}

void CheckEqual(std::string_view what, int64_t value, std::string_view other, int64_t other_value) {
  if (value != other_value) throw Error(fmt::format("{} is {} but {} is {}", what, value, other, other_value));
}

void CheckMultiple(std::string_view what, int64_t value, std::string_view other, int64_t divisor) {
  if (value % divisor != 0) throw Error(fmt::format("{}, {}, is no multiple of {}, {}", what, value, other, divisor));
}

/// How many windows of the layer's size and step cover `length`, which they must do exactly.
int64_t CountWindows(const Layer& layer, int64_t length) {
  if (layer.size > length || (length - layer.size) % layer.step != 0) {
    throw Error(fmt::format("windows of {} at steps of {} do not end at {}", layer.size, layer.step, length));
  }
  return 1 + (length - layer.size) / layer.step;
}

void CheckTags(const Layer& layer) {
  for (const Nnet1Tag& tag : TypeOf(layer.kind).tags) {
    if (const auto* count = std::get_if<int32_t Layer::*>(&tag.setting)) {
      CheckWithin(tag.name, layer.**count, 1, kMaxSize);
    } else if (const float value = layer.*std::get<float Layer::*>(tag.setting); !std::isfinite(value)) {
      throw Error(fmt::format("{} is {}", tag.name, value));
    }
  }
  if (layer.dropout_rate < 0 || layer.dropout_rate >= 1)
    throw Error(fmt::format("<DropoutRate> is {}; it must be at least 0 and below 1", layer.dropout_rate));
}

void CheckBranches(const Layer& layer) {
  int64_t inputs = 0;
  int64_t outputs = 0;
  for (const Nnet1Model& branch : layer.branches) {
    if (branch.layers.empty()) throw Error("a nested model has no components");
    inputs += branch.InputDim();
    outputs += branch.OutputDim();
  }
  CheckEqual("the input dim", layer.input_dim, "the sum of the nested models'", inputs);
  CheckEqual("the output dim", layer.output_dim, "the sum of the nested models'", outputs);
}

}  // namespace

const Nnet1Type& TypeOf(Nnet1Kind kind) { return *std::ranges::find(Types(), kind, &Nnet1Type::kind); }

const Nnet1Type& TypeWithMarker(std::string_view marker) {
  if (SameIgnoringCase(marker, "<LstmProjectedStreams>")) return TypeOf(kLstm);
  if (SameIgnoringCase(marker, "<BlstmProjectedStreams>")) return TypeOf(kBlstm);
  for (const Nnet1Type& type : Types()) {
    if (SameIgnoringCase(marker, type.marker)) return type;
  }
  throw Error("Senone has no such nnet1 component");
}

std::string_view NameOf(RbmUnits units) { return units == RbmUnits::kBernoulli ? "bern" : "gauss"; }

RbmUnits RbmUnitsNamed(std::string_view name) {
  if (name == "bern" || name == "Bernoulli") return RbmUnits::kBernoulli;
  if (name == "gauss" || name == "Gaussian") return RbmUnits::kGaussian;
  throw Error(fmt::format("a type of unit is '{}', not 'bern' or 'gauss'", name));
}

std::vector<Nnet1Array> ArraysOf(const Layer& layer) {
  const int64_t in = layer.input_dim;
  const int64_t out = layer.output_dim;
  const float rate = layer.rate_coef;
  const float max_norm = std::max(layer.max_norm, 0.0F);
  constexpr KaldiRule kFixed{.rate_factor = 0};
  std::vector<Nnet1Array> arrays;
  switch (layer.kind) {
    case kAffine:
      return {{"linearity", out, in, {.rate_factor = rate, .penalty_factor = rate, .max_row_norm = max_norm}},
              {"bias", 0, out, {.rate_factor = layer.bias_rate_coef}}};
    case kLinear:
      return {{"linearity", out, in, {.rate_factor = rate, .penalty_factor = 1}}};
    case kParametricRelu:
      return {{"alpha", 0, out, {.rate_factor = std::max(layer.alpha_rate_coef, 0.0F)}},
              {"beta", 0, out, {.rate_factor = std::max(layer.beta_rate_coef, 0.0F)}}};
    case kAddShift:
    case kRescale:
      return {{layer.kind == kAddShift ? "shift_data" : "scale_data", 0, out, {rate, 0, /*has_momentum=*/false}}};
    case kConvolution: {
      const int64_t filters = out / CountWindows(layer, layer.stride);
      const KaldiRule rule{.rate_factor = rate, .has_momentum = false, .max_row_norm = max_norm};
      return {{"filters", filters, in / layer.stride * layer.size, rule, "<Filters>"},
              {"bias", 0, filters, {.rate_factor = layer.bias_rate_coef, .has_momentum = false}, "<Bias>"}};
    }
    case kLstm:
      AddLstmArrays(layer, "", out, arrays);
      return arrays;
    case kBlstm:
      AddLstmArrays(layer, "f_", out / 2, arrays);
      AddLstmArrays(layer, "b_", out / 2, arrays);
      return arrays;
    case kRbm:
      return {{"weights", out, in, kFixed}, {"visible_bias", 0, in, kFixed}, {"hidden_bias", 0, out, kFixed}};
    default:
      return arrays;
  }
}

void CheckDims(const Layer& layer) {
  CheckWithin("the input dim", layer.input_dim, 1, kMaxSize);
  CheckWithin("the output dim", layer.output_dim, 1, kMaxSize);
}

void CheckSettings(const Layer& layer) {
  const int64_t in = layer.input_dim;
  const int64_t out = layer.output_dim;
  CheckDims(layer);
  CheckTags(layer);
  switch (layer.kind) {
    case kAffine:
    case kLinear:
    case kLstm:
    case kRbm:
      return;
    case kBlstm:
      return CheckMultiple("the output dim", out, "the number of directions", 2);
    case kSplice:
      for (const int32_t offset : layer.list) CheckWithin("an offset", offset, -kMaxSize, kMaxSize);
      return CheckEqual("the output dim", out, "the input dim times the number of offsets",
                        in * std::ssize(layer.list));
    case kCopy:
      for (const int32_t column : layer.list) CheckWithin("a column", column, 1, in);
      return CheckEqual("the output dim", out, "the number of columns", std::ssize(layer.list));
    case kConvolution:
      CheckMultiple("the input dim", in, "<PatchStride>", layer.stride);
      return CheckMultiple("the output dim", out, "the number of patches", CountWindows(layer, layer.stride));
    case kMaxPooling:
    case kAveragePooling:
      CheckMultiple("the input dim", in, "<PoolStride>", layer.stride);
      return CheckEqual("the output dim", out, "the number of pools times <PoolStride>",
                        CountWindows(layer, in / layer.stride) * layer.stride);
    case kParallel:
      return CheckBranches(layer);
    case kBlockSoftmax:
      for (const int32_t size : layer.list) CheckWithin("a block's size", size, 1, out);
      CheckEqual("the output dim", out, "the sum of the blocks",
                 std::accumulate(layer.list.begin(), layer.list.end(), int64_t{0}));
      [[fallthrough]];
    default:
      CheckEqual("the output dim", out, "the input dim", in);
  }
}

void CheckArray(const Nnet1Array& array, const HostMatrix<float>& values) {
  const int64_t rows = std::max<int64_t>(array.rows, 1);
  if (values.rows != rows || values.cols != array.cols) {
    throw Error(fmt::format("{} is {} but the component's sizes call for {}", array.name,
                            ShapeText(values.rows, values.cols), ShapeText(rows, array.cols)));
  }
  int64_t bad = 0;
  for (const float value : values.values) bad += IsFinite(value) ? 0 : 1;
  if (bad > 0) throw Error(fmt::format("{} of the {} values of {} are not finite", bad, rows * array.cols, array.name));
}

void AppendLayer(Layer layer, Nnet1Model& model) {
  if (!model.layers.empty())
    CheckEqual("the input dim", layer.input_dim, "the output dim of the component before", model.OutputDim());
  model.layers.push_back(std::move(layer));
}

std::string LayerLabel(size_t index, std::string_view marker) {
  return fmt::format("component {} {}", index + 1, marker);
}

}  // namespace senone
