#include "src/nnet1/translation.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "nnet/components/activation.h"
#include "nnet/components/column-map.h"
#include "nnet/components/columns.h"
#include "nnet/components/cosine.h"
#include "nnet/components/dropout.h"
#include "nnet/components/frame-splice.h"
#include "nnet/components/lstm.h"
#include "nnet/components/patch-convolution.h"
#include "nnet/components/patch-pooling.h"
#include "nnet/components/per-column.h"
#include "nnet/components/softmax.h"
#include "nnet/components/time-delay.h"
#include "src/io/error-label.h"
#include "src/nnet1/layer-types.h"

namespace senone {
namespace {

using enum Nnet1Kind;

/// Depth first. `Model` may be const.
template <class Model, class Array>
void ListArrays(Model& model, std::vector<Array*>& arrays) {
  for (auto& layer : model.layers) {
    for (Array& array : layer.arrays) arrays.push_back(&array);
    for (Model& branch : layer.branches) ListArrays(branch, arrays);
  }
}

/// From column 0.
std::vector<ColumnRange> SoftmaxBlocks(const Nnet1Layer& layer) {
  if (layer.kind == kSoftmax) return {{0, layer.output_dim}};
  std::vector<ColumnRange> blocks;
  if (layer.kind != kBlockSoftmax) return blocks;
  int64_t first = 0;
  for (const int32_t size : layer.list) blocks.push_back({std::exchange(first, first + size), size});
  return blocks;
}

/// This is how Kaldi's prototypes write a plain ReLU, which the planner can fuse.
bool IsPlainRelu(const Nnet1Layer& layer) {
  return layer.alpha_rate_coef <= 0 && layer.beta_rate_coef <= 0 &&
         std::ranges::count(layer.arrays[0].values, 1.0F) == layer.output_dim &&
         std::ranges::count(layer.arrays[1].values, 0.0F) == layer.output_dim;
}

}  // namespace

std::vector<ColumnRange> SoftmaxRanges(const Nnet1Model& model) {
  if (model.layers.empty()) return {};
  std::vector<ColumnRange> ranges = SoftmaxBlocks(model.layers.back());
  int64_t first = 0;
  for (const Nnet1Model& branch : model.layers.back().branches) {
    for (const ColumnRange range : SoftmaxRanges(branch)) ranges.push_back({first + range.first, range.dim});
    first += branch.OutputDim();
  }
  return ranges;
}

/// Each of its Add functions takes one of the network's values and gives another.
class Nnet1Translation::Builder {
 public:
  Builder(Nnet1Translation& result, const TranslationOptions& options) : result_(result), options_(options) {}

  /// `output_column` is where the model's output starts in the network's, if it is a part of that.
  int AddModel(const Nnet1Model& model, const std::string& prefix, int value, std::optional<int64_t> output_column) {
    for (size_t i = 0; i < model.layers.size(); ++i) {
      const Nnet1Layer& layer = model.layers[i];
      name_ = prefix + std::to_string(i + 1);
      arrays_ = ArraysOf(layer);
      first_array_ = std::exchange(arrays_seen_, arrays_seen_ + arrays_.size());
      value = WithErrorLabel(LayerLabel(i, TypeOf(layer.kind).marker), [&] {
        return AddLayer(layer, value, i + 1 == model.layers.size() ? output_column : std::nullopt);
      });
    }
    return value;
  }

 private:
  int AddLayer(const Nnet1Layer& layer, int x, std::optional<int64_t> output_column) {
    const int64_t in = layer.input_dim;
    const int64_t out = layer.output_dim;
    switch (layer.kind) {
      case kAffine:
        return AddAffine(x, out, 0, 1);
      case kLinear:
        return Add("linear", TimeDelay(in, out), {x}, {0});
      case kRbm:
        return AddAffine(x, out, 0, 2,
                         layer.hidden == RbmUnits::kBernoulli ? Nonlinearity::kSigmoid : Nonlinearity::kIdentity);
      case kSigmoid:
        return Add("sigmoid", Activation(in, Nonlinearity::kSigmoid), {x});
      case kTanh:
        return Add("tanh", Activation(in, Nonlinearity::kTanh), {x});
      case kParametricRelu:
        if (IsPlainRelu(layer)) return Add("relu", Activation(in, Nonlinearity::kRelu), {x});
        return Add("relu", ParametricRelu(in), {x}, {0, 1});
      case kHiddenSoftmax:
        return Add("softmax", Softmax(in, /*logarithmic=*/false), {x});
      case kSoftmax:
      case kBlockSoftmax:
        return AddSoftmaxBlocks(SoftmaxBlocks(layer), x, output_column);
      case kDropout:
        return Add("dropout", Dropout(in, {.rate = layer.dropout_rate, .stream = ++dropouts_}), {x});
      case kSplice:
        return Add("splice", FrameSplice(in, layer.list), {x});
      case kCopy: {
        std::vector<int32_t> sources = layer.list;
        for (int32_t& source : sources) --source;
        return Add("copy", ColumnGather(in, sources), {x});
      }
      case kAddShift:
        if (layer.rate_coef == 0) return Add("shift", FixedShift(in), {x}, {0});
        return Add("shift", Activation(in, Nonlinearity::kIdentity, /*has_bias=*/true), {x}, {0});
      case kRescale:
        return Add("scale", ColumnScale(in, /*trained=*/layer.rate_coef != 0), {x}, {0});
      case kLengthNorm:
        return Add("norm", LengthNorm(in), {x});
      case kConvolution:
        return Add("convolution",
                   PatchConvolution({in / layer.stride, layer.stride, layer.size, layer.step}, arrays_[0].rows), {x},
                   {0, 1});
      case kMaxPooling:
      case kAveragePooling: {
        const PoolLayout layout{static_cast<int>(in / layer.stride), layer.stride, layer.size, layer.step};
        return Add("pool", PatchPooling(layout, layer.kind == kMaxPooling ? PoolFunction::kMax : PoolFunction::kMean),
                   {x});
      }
      case kLstm:
        return AddLstm(layer, x, {.output_dim = out, .carries_state = true});
      case kBlstm: {
        const int forward = AddLstm(layer, x, {.output_dim = out / 2});
        const std::string name = std::exchange(name_, name_ + "-reversed");
        const int backward = AddLstm(layer, x, {.output_dim = out / 2, .reversed = true});
        name_ = name;
        return AddJoin({forward, backward});
      }
      case kParallel:
        return AddBranches(layer.branches, x, output_column);
    }
    throw Error("it is of no known kind");
  }

  int AddAffine(int x, int64_t dim, size_t weight, size_t bias, Nonlinearity function = Nonlinearity::kIdentity) {
    const int product = Add("linear", TimeDelay(DimOf(x), dim), {x}, {weight});
    return Add("bias", Activation(dim, function, /*has_bias=*/true), {product}, {bias});
  }

  int AddLstm(const Nnet1Layer& layer, int x, LstmOptions options) {
    options.cell_dim = layer.cell_dim;
    options.cell_clip = std::max(layer.cell_clip, 0.0F);
    options.gate_gradient_clip = std::max(layer.gate_gradient_clip, 0.0F);
    options.cell_gradient_clip = std::max(layer.cell_gradient_clip, 0.0F);
    const size_t first = options.reversed ? arrays_.size() / 2 : 0;
    const int gates = AddAffine(x, 4 * options.cell_dim, first, first + 2);
    return Add("lstm", Lstm(options), {gates}, {first + 1, first + 3, first + 4, first + 5, first + 6});
  }

  int AddSoftmaxBlocks(const std::vector<ColumnRange>& blocks, int x, std::optional<int64_t> output_column) {
    const auto is_left_out = [&](ColumnRange block) {
      return output_column &&
             std::ranges::count(options_.without_softmax, ColumnRange{*output_column + block.first, block.dim}) > 0;
    };
    if (std::ranges::all_of(blocks, is_left_out)) return x;
    std::vector<int> parts;
    for (const ColumnRange block : blocks) {
      const int scores = AddSlice(x, block);
      parts.push_back(is_left_out(block) ? scores : Add("softmax", Softmax(block.dim, false), {scores}));
    }
    return AddJoin(parts);
  }

  int AddBranches(const std::vector<Nnet1Model>& branches, int x, std::optional<int64_t> output_column) {
    const std::string name = name_;
    std::vector<int> parts;
    int64_t first = 0;
    for (const Nnet1Model& branch : branches) {
      const int input = AddSlice(x, {first, branch.InputDim()});
      parts.push_back(AddModel(branch, fmt::format("{}-{}-", name, parts.size() + 1), input, output_column));
      name_ = name;
      first += branch.InputDim();
      if (output_column) *output_column += branch.OutputDim();
    }
    return AddJoin(parts);
  }

  int AddSlice(int x, ColumnRange range) {
    return range.dim == DimOf(x) ? x : Add("slice", Slice(DimOf(x), range.first, range.dim), {x});
  }

  int AddJoin(const std::vector<int>& parts) {
    if (parts.size() == 1) return parts[0];
    std::vector<int64_t> dims(parts.size());
    std::ranges::transform(parts, dims.begin(), [&](int part) { return DimOf(part); });
    return Add("join", Concatenation(dims), parts);
  }

  /// The component's parameters are these arrays of the layer in hand, and then its table if it has one.
  template <class Made>
  int Add(std::string_view part, Made made, const std::vector<int>& inputs, const std::vector<size_t>& arrays = {}) {
    const auto component = std::make_shared<const Made>(std::move(made));
    for (const size_t array : arrays) {
      result_.sources_.push_back({.array = first_array_ + array});
      result_.rules_.push_back(arrays_[array].rule);
    }
    if constexpr (requires { component->Table(); }) {
      result_.sources_.push_back({.table = &component->Table()});
      result_.rules_.push_back({.rate_factor = 0});
    }
    return result_.network_.Add(fmt::format("{}.{}", name_, part), component, inputs);
  }

  int64_t DimOf(int value) const { return result_.network_.values()[value].dim; }

  Nnet1Translation& result_;
  const TranslationOptions& options_;
  size_t arrays_seen_ = 0;
  uint32_t dropouts_ = 0;
  // Of the layer in hand.
  std::string name_;
  std::vector<Nnet1Array> arrays_;
  size_t first_array_ = 0;
};

Nnet1Translation::Nnet1Translation(const Nnet1Model& model, const TranslationOptions& options)
    : network_(model.layers.empty() ? options.identity_dim : model.InputDim()) {
  Builder(*this, options).AddModel(model, "component", 0, 0);
}

void Nnet1Translation::CopyToParameters(const Nnet1Model& model, Parameters& parameters) const {
  std::vector<const HostMatrix<float>*> arrays;
  ListArrays(model, arrays);
  for (size_t i = 0; i < sources_.size(); ++i) {
    parameters.Set(i, sources_[i].table != nullptr ? *sources_[i].table : arrays.at(sources_[i].array)->values);
  }
}

void Nnet1Translation::CopyToModel(const Parameters& parameters, Nnet1Model& model) const {
  std::vector<HostMatrix<float>*> arrays;
  ListArrays(model, arrays);
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].table == nullptr) arrays.at(sources_[i].array)->values = parameters.Get(i);
  }
}

}  // namespace senone
