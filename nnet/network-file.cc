#include "nnet/network-file.h"

#include <optional>
#include <set>
#include <utility>

#include "nnet/components/activation.h"
#include "nnet/components/batch-norm.h"
#include "nnet/components/broadcast.h"
#include "nnet/components/columns.h"
#include "nnet/components/cosine.h"
#include "nnet/components/dropout.h"
#include "nnet/components/lstm.h"
#include "nnet/components/pooling.h"
#include "nnet/components/scaled-sum.h"
#include "nnet/components/softmax.h"
#include "nnet/components/time-delay.h"
#include "nnet/layer-keys.h"

namespace senone {
namespace {

constexpr int kMaxDim = 65536;
constexpr int kMaxLayers = 1000;
constexpr int kMaxWidth = 1024;
constexpr float kKaldiBypassScale = 0.66F;

std::optional<Nonlinearity> FindNonlinearity(std::string_view name) {
  if (name == "relu") return Nonlinearity::kRelu;
  if (name == "sigmoid") return Nonlinearity::kSigmoid;
  if (name == "tanh") return Nonlinearity::kTanh;
  return std::nullopt;
}

/// Turns layers into nodes, each added after `current_`.
class NetworkBuilder {
 public:
  NetworkBuilder(int64_t input_dim, int64_t output_dim)
      : network_(input_dim), output_dim_(static_cast<int>(output_dim)) {}

  void AddLayers(LayerKeys keys) {
    const std::string type = keys.Text("type");
    if (const auto input = keys.Find<std::string>("input", "a string")) current_ = Named(*input);
    for (int copies = keys.Number("repeat", 1, 1, kMaxLayers); copies > 0; --copies) {
      if (++layers_ > kMaxLayers) throw Error(fmt::format("the limit is {} layers", kMaxLayers));
      AddLayer(type, keys);
    }
    if (const auto name = keys.Find<std::string>("name", "a string")) network_.Name(current_, *name);
    keys.RefuseOthers();
  }

  Network Finish() && {
    std::set<int> used{current_};
    for (const Node& node : network_.nodes()) used.insert(node.inputs.begin(), node.inputs.end());
    for (const Node& node : network_.nodes()) {
      if (!used.contains(node.output)) throw Error(fmt::format("the output of {} is never used", node.layer));
    }
    return std::move(network_);
  }

 private:
  void AddLayer(const std::string& type, LayerKeys& keys) {
    if (type == "affine") return AddAffine({}, keys);
    if (type == "tdnn") return AddAffine(ReadContext(keys), keys);
    if (type == "tdnnf") return AddFactorised(keys);
    if (const auto function = FindNonlinearity(type)) return Append<Activation>("", *function);
    if (type == "batch-norm") return Append<BatchNorm>("");
    if (type == "dropout") return AddDropout(keys.Number("rate", std::nullopt, 0.0F, 0.99F));
    if (type == "softmax" || type == "log-softmax") return Append<Softmax>("", type == "log-softmax");
    if (type == "length-norm") return Append<LengthNorm>("");
    if (type == "cosine") return AddCosine(keys);
    if (type == "lstm") return AddLstm(keys);
    if (type == "res2") return AddRes2(keys);
    if (type == "squeeze-excitation") return AddSqueezeExcitation(keys);
    if (type == "mean-pooling") return Append<MeanPooling>("");
    if (type == "statistics-pooling") return Append<StatisticsPooling>("");
    if (type == "attentive-pooling") return AddAttentivePooling(keys);
    if (type == "slice") return AddSlice(keys);
    if (type == "concat") return AddConcatenation(keys);
    if (type == "sum") return AddSkip(Named(keys.Text("with")), keys.Number("scale", 1.0F, -100.0F, 100.0F));
    throw Error(fmt::format(
        "unknown type '{}'; the types are affine, tdnn, tdnnf, lstm, res2, squeeze-excitation, cosine, relu, "
        "sigmoid, tanh, batch-norm, length-norm, dropout, softmax, log-softmax, mean-pooling, "
        "statistics-pooling, attentive-pooling, slice, concat and sum",
        type));
  }

  static TimeContext ReadSpacing(LayerKeys& keys) {
    const std::string padding = keys.Text("padding", "zeros");
    if (padding != "zeros" && padding != "none")
      throw Error(fmt::format("'padding' is '{}', but must be 'zeros' or 'none'", padding));
    return {.dilation = keys.Number("dilation", 1, 1, Network::kMaxReach), .padded = padding == "zeros"};
  }

  static TimeContext ReadContext(LayerKeys& keys) {
    TimeContext context = ReadSpacing(keys);
    context.width = keys.Number("width", std::nullopt, 1, kMaxWidth);
    context.subsample = keys.Number("subsample", 1, 1, Network::kMaxPeriod);
    // Unpadded and subsampled, the first window starts at the first frame.
    const int centre = context.padded || context.subsample == 1 ? (context.width - 1) / 2 : 0;
    context.left = keys.Number("left", centre, 0, context.width - 1);
    return context;
  }

  int ReadOutputDim(LayerKeys& keys) const {
    return keys.Number("dim", output_dim_ > 0 ? std::optional(output_dim_) : std::nullopt, 1,
                       std::max(kMaxDim, output_dim_));
  }
  static int ReadBottleneck(LayerKeys& keys) { return keys.Number("bottleneck", std::nullopt, 1, kMaxDim); }

  void AddAffine(const TimeContext& context, LayerKeys& keys) {
    const int input = current_;
    Append<TimeDelay>("", ReadOutputDim(keys), context);
    if (keys.Flag("bias", true)) Append<Activation>("", Nonlinearity::kIdentity, true);
    if (const auto name = keys.Find<std::string>("activation", "a string")) {
      const auto function = FindNonlinearity(*name);
      if (!function) throw Error(fmt::format("'activation' is '{}', but must be relu, sigmoid or tanh", *name));
      Append<Activation>("", *function);
    }
    if (keys.Flag("batch_norm", false)) Append<BatchNorm>("");
    AddDropoutAndSkip(input, 0, keys);
  }

  void AddFactorised(LayerKeys& keys) {
    const int input = current_;
    const int dim = keys.Number("dim", static_cast<int>(Dim()), 1, kMaxDim);
    TimeContext context = ReadSpacing(keys);
    context.width = 2;
    context.left = 1;
    Append<TimeDelay>(".reduce", ReadBottleneck(keys), context,
                      /*semi_orthogonal=*/true);
    context.left = 0;
    AppendNeurons(".expand", dim, Nonlinearity::kRelu, context);
    Append<BatchNorm>("");
    AddDropoutAndSkip(input, dim == DimOf(input) ? kKaldiBypassScale : 0, keys);
  }

  void AddLstm(LayerKeys& keys) {
    const int input = current_;
    const int cells = keys.Number("cells", std::nullopt, 1, kMaxDim / 4);
    const int dim = keys.Number("dim", cells, 1, kMaxDim);
    const auto add_direction = [&](const std::string& part, bool reversed) {
      current_ = input;
      AppendNeurons(part, int64_t{4} * cells, Nonlinearity::kIdentity);
      const LstmOptions options{.cell_dim = cells, .output_dim = dim, .reversed = reversed};
      return current_ = network_.Add(NodeName(part), std::make_shared<Lstm>(options), {current_});
    };
    const int forward = add_direction(".forward", false);
    if (keys.Flag("bidirectional", false)) Concatenate({forward, add_direction(".backward", true)});
    AddDropoutAndSkip(input, 0, keys);
  }

  void AddCosine(LayerKeys& keys) {
    Append<LengthNorm>("");
    Append<UnitLinear>("", ReadOutputDim(keys));
  }

  /// The first group of columns passes through. Each other one is filtered, after the last filtered one is added to it.
  void AddRes2(LayerKeys& keys) {
    const int input = current_;
    const int groups = keys.Number("groups", 8, 2, 64);
    if (Dim() % groups != 0) throw Error(fmt::format("its {} inputs do not divide into {} groups", Dim(), groups));
    const int64_t dim = Dim() / groups;
    const int width = keys.Number("width", 3, 1, kMaxWidth);
    const TimeContext context{width, (width - 1) / 2, keys.Number("dilation", 1, 1, Network::kMaxReach)};
    std::vector<int> outputs;
    for (int group = 0; group < groups; ++group) {
      current_ = input;
      Append<Slice>("", group * dim, dim);
      if (group > 1) AddSkip(outputs.back(), 1);
      if (group > 0) {
        const std::string part = fmt::format(".group{}", group + 1);
        AppendNeurons(part, dim, Nonlinearity::kRelu, context);
        Append<BatchNorm>(part);
      }
      outputs.push_back(current_);
    }
    Concatenate(outputs);
  }

  void AddSqueezeExcitation(LayerKeys& keys) {
    const int input = current_;
    Append<MeanPooling>("");
    AppendNeurons(".reduce", ReadBottleneck(keys), Nonlinearity::kRelu);
    AppendNeurons(".expand", DimOf(input), Nonlinearity::kSigmoid);
    Join<BroadcastProduct>(input, current_);
  }

  // A layer over each frame and the utterance's statistics is the sum of two, one of which runs once for the utterance.
  void AddAttentivePooling(LayerKeys& keys) {
    const int input = current_;
    const int bottleneck = ReadBottleneck(keys);
    Append<StatisticsPooling>("");
    AppendNeurons(".context", bottleneck, Nonlinearity::kIdentity);
    const int context = std::exchange(current_, input);
    Append<TimeDelay>(".reduce", bottleneck);
    AddSkip(context, 1);
    Append<Activation>("", Nonlinearity::kRelu);
    Append<BatchNorm>("");
    Append<Activation>("", Nonlinearity::kTanh);
    Append<TimeDelay>(".expand", DimOf(input));  // The softmax over time would cancel a bias.
    Join<AttentivePooling>(input, current_);
  }

  void AddSlice(LayerKeys& keys) {
    const int available = static_cast<int>(Dim());
    const int first = keys.Number("first", 0, 0, available - 1);
    Append<Slice>("", first, keys.Number("dim", available - first, 1, available - first));
  }

  void AddConcatenation(LayerKeys& keys) {
    std::vector<int> inputs;
    for (const std::string& name : keys.Texts("with")) inputs.push_back(Named(name));
    inputs.push_back(current_);
    Concatenate(inputs);
  }

  void Concatenate(const std::vector<int>& inputs) {
    std::vector<int64_t> dims;
    for (const int input : inputs) dims.push_back(DimOf(input));
    current_ = network_.Add(NodeName(""), std::make_shared<Concatenation>(dims), inputs);
    if (Dim() > kMaxDim) throw Error(fmt::format("it gives {} columns; the limit is {}", Dim(), kMaxDim));
  }

  void AddDropoutAndSkip(int input, float default_skip, LayerKeys& keys) {
    if (const float rate = keys.Number("dropout", 0.0F, 0.0F, 0.99F); rate > 0) AddDropout(rate);
    if (const float scale = keys.Number("skip", default_skip, -100.0F, 100.0F); scale != 0) AddSkip(input, scale);
  }

  void AddDropout(float rate) { Append<Dropout>("", DropoutOptions{rate, static_cast<uint32_t>(layers_)}); }
  void AddSkip(int from, float scale) {
    if (network_.IsPooled(from) && !network_.IsPooled(current_)) return Join<BroadcastSum>(current_, from, scale);
    Join<ScaledSum>(current_, from, scale);
  }

  void AppendNeurons(const std::string& part, int64_t dim, Nonlinearity function, const TimeContext& context = {}) {
    Append<TimeDelay>(part, dim, context);
    Append<Activation>(part, Nonlinearity::kIdentity, true);
    if (function != Nonlinearity::kIdentity) Append<Activation>(part, function);
  }

  template <class Kind, class... Args>
  void Append(const std::string& part, const Args&... args) {
    current_ = network_.Add(NodeName(part), std::make_shared<Kind>(Dim(), args...), {current_});
  }

  template <class Kind, class... Args>
  void Join(int first, int second, const Args&... args) {
    current_ = network_.Add(NodeName(""), std::make_shared<Kind>(DimOf(first), args...), {first, second});
  }

  std::string NodeName(const std::string& part) const { return fmt::format("layer{}{}", layers_, part); }
  int64_t DimOf(int value) const { return network_.values()[value].dim; }
  int64_t Dim() const { return DimOf(current_); }

  int Named(const std::string& name) const {
    if (const std::optional<int> value = network_.Find(name)) return *value;
    throw Error(fmt::format("no earlier layer is named '{}'", name));
  }

  Network network_;
  int output_dim_;
  int current_ = 0;
  int layers_ = 0;
};

}  // namespace

Network NetworkFile::Build(int64_t input_dim, int64_t output_dim) const {
  std::string place = name;
  try {
    const toml::table file = toml::parse(text);
    const toml::array* layers = file["layers"].as_array();
    if (layers == nullptr || !layers->is_array_of_tables()) throw Error("'layers' must be a list of tables");
    for (const auto& [key, node] : file) {
      if (key != "layers") throw Error(fmt::format("unknown key '{}'; a network file has only 'layers'", key.str()));
    }
    NetworkBuilder builder(input_dim, output_dim);
    for (const toml::node& layer : *layers) {
      place = fmt::format("{}:{}", name, layer.source().begin.line);
      builder.AddLayers(LayerKeys(*layer.as_table()));
    }
    place = name;
    return std::move(builder).Finish();
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: {}", name, error.source().begin.line, error.description()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", place, error.what()));
  }
}

}  // namespace senone
