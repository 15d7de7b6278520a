#include "nnet/network-file.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <map>
#include <optional>
#include <set>

#include "cudamatrix/error.h"
#include "nnet/components/activation.h"
#include "nnet/components/batch-norm.h"
#include "nnet/components/dropout.h"
#include "nnet/components/scaled-sum.h"
#include "nnet/components/softmax.h"
#include "nnet/components/statistics-pooling.h"
#include "nnet/components/time-delay.h"

namespace senone {
namespace {

constexpr int kMaxDim = 65536;
constexpr int kMaxLayers = 1000;
constexpr int kMaxWidth = 1024;
constexpr float kKaldiBypassScale = 0.66F;

/// One layer's table. It remembers which keys were asked for, so that a mistyped one is not silently ignored.
class LayerKeys {
 public:
  explicit LayerKeys(const toml::table& table) : table_(table) {}

  template <class T>
  std::optional<T> Find(const std::string& key, const char* kind) {
    asked_.insert(key);
    const toml::node* node = table_.get(key);
    if (node == nullptr) return std::nullopt;
    if (node->is_boolean() == std::is_same_v<T, bool>) {
      if (auto value = node->value<T>()) return value;
    }
    throw Error(fmt::format("'{}' must be {}", key, kind));
  }

  template <class T>
  T Number(const std::string& key, std::optional<std::type_identity_t<T>> fallback, T least, T most) {
    const T value = Required(key, Find<T>(key, std::is_integral_v<T> ? "a whole number" : "a number"), fallback);
    if (value >= least && value <= most) return value;
    throw Error(fmt::format("'{}' is {}, but must be from {} to {}", key, value, least, most));
  }
  bool Flag(const std::string& key, bool fallback) { return Find<bool>(key, "true or false").value_or(fallback); }
  std::string Text(const std::string& key, const std::optional<std::string>& fallback = {}) {
    return Required(key, Find<std::string>(key, "a string"), fallback);
  }

  void RefuseOthers() const {
    for (const auto& [key, node] : table_) {
      if (!asked_.contains(std::string(key.str()))) {
        throw Error(fmt::format("unknown key '{}'; this layer takes {}", key.str(), fmt::join(asked_, ", ")));
      }
    }
  }

 private:
  template <class T>
  static T Required(const std::string& key, const std::optional<T>& value, const std::optional<T>& fallback) {
    if (value) return *value;
    if (fallback) return *fallback;
    throw Error(fmt::format("'{}' is missing", key));
  }

  const toml::table& table_;
  std::set<std::string> asked_;
};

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
    if (const auto name = keys.Find<std::string>("name", "a string"); name && !names_.emplace(*name, current_).second) {
      throw Error(fmt::format("the name '{}' is taken", *name));
    }
    keys.RefuseOthers();
  }

  Network Finish() && {
    std::set<int> used{current_};
    for (const Node& node : network_.nodes()) used.insert(node.inputs.begin(), node.inputs.end());
    if (used.size() != network_.values().size()) throw Error("a layer's output is never used");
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
    if (type == "statistics-pooling") return Append<StatisticsPooling>("");
    if (type == "sum") return AddSkip(Named(keys.Text("with")), keys.Number("scale", 1.0F, -100.0F, 100.0F));
    throw Error(
        fmt::format("unknown type '{}'; the types are affine, tdnn, tdnnf, relu, sigmoid, tanh, batch-norm, dropout, "
                    "softmax, log-softmax, statistics-pooling and sum",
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

  void AddAffine(const TimeContext& context, LayerKeys& keys) {
    const int input = current_;
    Append<TimeDelay>("", keys.Number("dim", output_dim_, 1, std::max(kMaxDim, output_dim_)), context);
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
    Append<TimeDelay>(".reduce", keys.Number("bottleneck", std::nullopt, 1, kMaxDim), context,
                      /*semi_orthogonal=*/true);
    context.left = 0;
    Append<TimeDelay>(".expand", dim, context);
    Append<Activation>(".expand", Nonlinearity::kIdentity, true);
    Append<Activation>("", Nonlinearity::kRelu);
    Append<BatchNorm>("");
    AddDropoutAndSkip(input, dim == network_.values()[input].dim ? kKaldiBypassScale : 0, keys);
  }

  void AddDropoutAndSkip(int input, float default_skip, LayerKeys& keys) {
    if (const float rate = keys.Number("dropout", 0.0F, 0.0F, 0.99F); rate > 0) AddDropout(rate);
    if (const float scale = keys.Number("skip", default_skip, -100.0F, 100.0F); scale != 0) AddSkip(input, scale);
  }

  void AddDropout(float rate) { Append<Dropout>("", DropoutOptions{rate, static_cast<uint32_t>(layers_)}); }
  void AddSkip(int from, float scale) {
    current_ =
        network_.Add(fmt::format("layer{}", layers_), std::make_shared<ScaledSum>(Dim(), scale), {current_, from});
  }

  template <class Kind, class... Args>
  void Append(const char* part, const Args&... args) {
    current_ =
        network_.Add(fmt::format("layer{}{}", layers_, part), std::make_shared<Kind>(Dim(), args...), {current_});
  }

  int64_t Dim() const { return network_.values()[current_].dim; }

  int Named(const std::string& name) const {
    const auto found = names_.find(name);
    if (found == names_.end()) throw Error(fmt::format("no earlier layer is named '{}'", name));
    return found->second;
  }

  Network network_;
  int output_dim_;
  int current_ = 0;
  int layers_ = 0;
  std::map<std::string, int> names_{{"input", 0}};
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
