#include "nnet/network-file.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "nnet/components/batch-norm.h"
#include "nnet/components/columns.h"
#include "nnet/components/cosine.h"
#include "nnet/components/gated-linear.h"
#include "nnet/components/pooling.h"
#include "nnet/components/scaled-norm.h"
#include "nnet/components/softmax.h"
#include "nnet/layers/layers.h"

namespace senone {
namespace {

template <class Kind, auto... kArgs>
void AddPlain(NetworkBuilder& net, LayerKeys& /*keys*/) {
  net.Append<Kind>("", kArgs...);
}

template <class Kind>
void AddScaledNorm(NetworkBuilder& net, LayerKeys& keys) {
  if (std::is_same_v<Kind, GroupNorm>) net.RequireFrames();
  net.Append<Kind>("", NetworkBuilder::ReadEpsilon(keys));
}

void AddFunction(NetworkBuilder& net, LayerKeys& keys) { net.AppendFunction(keys.Text("type")); }

void AddDropout(NetworkBuilder& net, LayerKeys& keys) {
  net.AppendDropout(keys.Number("rate", std::nullopt, 0.0F, 0.99F));
}

void AddSum(NetworkBuilder& net, LayerKeys& keys) {
  net.AppendSkip(net.Named(keys.Text("with")), keys.Number("scale", 1.0F, -100.0F, 100.0F));
}

void AddSlice(NetworkBuilder& net, LayerKeys& keys) {
  const int available = static_cast<int>(net.Dim());
  const int first = keys.Number("first", 0, 0, available - 1);
  net.Append<Slice>("", first, keys.Number("dim", available - first, 1, available - first));
}

void AddConcatenation(NetworkBuilder& net, LayerKeys& keys) {
  std::vector<int> inputs;
  for (const std::string& name : keys.Texts("with")) inputs.push_back(net.Named(name));
  inputs.push_back(net.current);
  net.Concatenate(inputs);
}

using AddLayer = void (*)(NetworkBuilder&, LayerKeys&);

AddLayer LayerOfType(const std::string& type) {
  static const std::map<std::string_view, AddLayer> kTypes{
      {"affine", AddAffine},
      {"attention", AddAttention},
      {"attentive-pooling", AddAttentivePooling},
      {"batch-norm", AddPlain<BatchNorm>},
      {"concat", AddConcatenation},
      {"conformer", AddConformer},
      {"cosine", AddCosine},
      {"dropout", AddDropout},
      {"gelu", AddFunction},
      {"glu", AddPlain<GatedLinear>},
      {"group-norm", AddScaledNorm<GroupNorm>},
      {"layer-norm", AddScaledNorm<LayerNorm>},
      {"length-norm", AddPlain<LengthNorm>},
      {"log-softmax", AddPlain<Softmax, true>},
      {"lstm", AddLstm},
      {"mean-pooling", AddPlain<MeanPooling>},
      {"relu", AddFunction},
      {"res2", AddRes2},
      {"sigmoid", AddFunction},
      {"silu", AddFunction},
      {"slice", AddSlice},
      {"softmax", AddPlain<Softmax, false>},
      {"squeeze-excitation", AddSqueezeExcitation},
      {"statistics-pooling", AddPlain<StatisticsPooling>},
      {"sum", AddSum},
      {"tanh", AddFunction},
      {"tdnn", AddTimeDelay},
      {"tdnnf", AddFactorised},
      {"transformer", AddTransformer},
  };
  if (const auto found = kTypes.find(type); found != kTypes.end()) return found->second;
  std::string names;
  for (const auto& [name, add] : kTypes) names.append(names.empty() ? "" : ", ").append(name);
  throw Error(fmt::format("unknown type '{}'; the types are {}", type, names));
}

void AddLayers(NetworkBuilder& net, LayerKeys keys) {
  const AddLayer add_layer = LayerOfType(keys.Text("type"));
  if (const auto input = keys.Find<std::string>("input", "a string")) net.current = net.Named(*input);
  const size_t first_parameter = net.network.parameters().size();
  for (int copies = keys.Number("repeat", 1, 1, NetworkBuilder::kMaxLayers); copies > 0; --copies) {
    net.BeginLayer();
    add_layer(net, keys);
  }
  if (keys.Flag("frozen", false)) net.network.FreezeFrom(first_parameter);
  if (const auto name = keys.Find<std::string>("name", "a string")) net.network.Name(net.current, *name);
  keys.RefuseOthers();
}

Network Finish(NetworkBuilder net) {
  std::set<int> used{net.current};
  for (const Node& node : net.network.nodes()) used.insert(node.inputs.begin(), node.inputs.end());
  for (const Node& node : net.network.nodes()) {
    if (!used.contains(node.output)) throw Error(fmt::format("the output of {} is never used", node.layer));
  }
  return std::move(net.network);
}

/// Each dot in a key nests a table. The TOML library recurses over those, with no limit of its own.
void CheckSize(std::string_view text) {
  constexpr size_t kMostBytes = 1U << 20U;
  constexpr int kMostDots = 10000;
  if (text.size() > kMostBytes || std::ranges::count(text, '.') > kMostDots)
    throw Error(fmt::format("a network file may have up to {} bytes, and {} dots among them", kMostBytes, kMostDots));
}

}  // namespace

Network NetworkFile::Build(int64_t input_dim, int64_t output_dim) const {
  std::string place = name;
  try {
    CheckSize(text);
    const toml::table file = toml::parse(text);
    const toml::array* layers = file["layers"].as_array();
    if (layers == nullptr || !layers->is_array_of_tables()) throw Error("'layers' must be a list of tables");
    for (const auto& [key, node] : file) {
      if (key != "layers") throw Error(fmt::format("unknown key '{}'; a network file has only 'layers'", key.str()));
    }
    NetworkBuilder builder(input_dim, output_dim);
    for (const toml::node& layer : *layers) {
      place = fmt::format("{}:{}", name, layer.source().begin.line);
      AddLayers(builder, LayerKeys(*layer.as_table()));
    }
    place = name;
    return Finish(std::move(builder));
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: {}", name, error.source().begin.line, error.description()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", place, error.what()));
  }
}

}  // namespace senone
