#include "src/nnet1/edits.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "src/nnet1/layer-types.h"

namespace senone {
namespace {

size_t IndexOf(std::string_view what, int32_t number, size_t count) {
  if (number < 1 || static_cast<size_t>(number) > count)
    throw Error(fmt::format("there is no {} {} among {}", what, number, count));
  return number - 1;
}

void ForEachWithin(Nnet1Layer& layer, const std::function<void(Nnet1Layer&)>& change) {
  change(layer);
  for (Nnet1Model& branch : layer.branches) {
    for (Nnet1Layer& nested : branch.layers) ForEachWithin(nested, change);
  }
}

}  // namespace

void RemoveLayers(int64_t from_start, int64_t from_end, Nnet1Model& model) {
  std::vector<Nnet1Layer>& layers = model.layers;
  if (from_start < 0 || from_end < 0 || from_start + from_end > std::ssize(layers)) {
    throw Error(fmt::format("cannot remove the first {} and the last {} of {} components", from_start, from_end,
                            layers.size()));
  }
  layers.erase(layers.end() - from_end, layers.end());
  layers.erase(layers.begin(), layers.begin() + from_start);
}

void AppendModel(Nnet1Model second, Nnet1Model& model) {
  for (Nnet1Layer& layer : second.layers) AppendLayer(std::move(layer), model);
}

Nnet1Model NestedModel(const Nnet1Model& model, std::span<const int32_t> path) {
  if (path.size() > 2) throw Error(fmt::format("a nested model is named by 1 or 2 numbers, not {}", path.size()));
  const auto layer =
      path.size() == 2 ? model.layers.begin() + static_cast<int64_t>(IndexOf("component", path[0], model.layers.size()))
                       : std::ranges::find(model.layers, Nnet1Kind::kParallel, &Nnet1Layer::kind);
  if (layer == model.layers.end()) throw Error("the model has no <ParallelComponent>");
  if (layer->kind != Nnet1Kind::kParallel)
    throw Error(fmt::format("component {} is {}, not <ParallelComponent>", path[0], TypeOf(layer->kind).marker));
  return layer->branches[IndexOf("nested model", path.back(), layer->branches.size())];
}

void SetDropoutRate(float rate, Nnet1Model& model) {
  for (Nnet1Layer& layer : model.layers) {
    ForEachWithin(layer, [&](Nnet1Layer& each) {
      if (each.kind == Nnet1Kind::kDropout) each.dropout_rate = rate;
    });
  }
}

void SetRateCoefs(float weights, float biases, std::span<const int32_t> components, Nnet1Model& model) {
  const auto set = [&](Nnet1Layer& layer) {
    layer.rate_coef = weights;
    layer.bias_rate_coef = biases;
  };
  for (const int32_t number : components)
    ForEachWithin(model.layers[IndexOf("component", number, model.layers.size())], set);
  if (!components.empty()) return;
  for (Nnet1Layer& layer : model.layers) ForEachWithin(layer, set);
}

}  // namespace senone
