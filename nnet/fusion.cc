#include "nnet/fusion.h"

#include <algorithm>

#include "nnet/components/activation.h"
#include "nnet/components/batch-norm.h"
#include "nnet/components/dropout.h"
#include "nnet/components/scaled-sum.h"

namespace senone {
namespace {

using ComponentPtr = std::shared_ptr<const Component>;

ComponentPtr FuseAfterActivation(const Activation& first, const Component& second) {
  const bool only_bias = first.function() == Nonlinearity::kIdentity;
  if (const auto* next = dynamic_cast<const Activation*>(&second); next != nullptr && only_bias && !next->has_bias()) {
    return std::make_shared<Activation>(first.InputDim(), next->function(), first.has_bias());
  }
  const bool relu = first.function() == Nonlinearity::kRelu;
  if (dynamic_cast<const BatchNorm*>(&second) != nullptr && (only_bias || relu)) {
    return std::make_shared<BatchNorm>(first.InputDim(), BatchNormNeighbours{.bias = first.has_bias(), .relu = relu});
  }
  return nullptr;
}

ComponentPtr FuseAfterBatchNorm(const BatchNorm& first, const Component& second) {
  BatchNormNeighbours neighbours = first.neighbours();
  if (neighbours.skip_scale) return nullptr;
  if (const auto* dropout = dynamic_cast<const Dropout*>(&second); dropout != nullptr && !neighbours.dropout) {
    neighbours.dropout = dropout->options();
  } else if (const auto* sum = dynamic_cast<const ScaledSum*>(&second)) {
    neighbours.skip_scale = sum->scale();
  } else {
    return nullptr;
  }
  return std::make_shared<BatchNorm>(first.InputDim(), neighbours);
}

/// Null if they stay apart. `second` has not been fused with anything.
ComponentPtr Fuse(const Component& first, const Component& second) {
  if (const auto* activation = dynamic_cast<const Activation*>(&first)) return FuseAfterActivation(*activation, second);
  if (const auto* norm = dynamic_cast<const BatchNorm*>(&first)) return FuseAfterBatchNorm(*norm, second);
  return nullptr;
}

}  // namespace

std::vector<Node> FuseNodes(const Network& network, std::vector<Node> nodes) {
  const std::vector<Value>& values = network.values();
  std::vector<int> readers(values.size());
  for (const Node& node : nodes) {
    for (const int input : node.inputs) ++readers[input];
  }

  std::vector<Node> fused;
  for (Node& node : nodes) {
    const int between = node.inputs[0];
    const auto first = std::ranges::find(fused, between, &Node::output);
    if (first != fused.end() && readers[between] == 1 && values[between].framing == values[node.output].framing) {
      if (ComponentPtr both = Fuse(*first->component, *node.component)) {
        node.component = std::move(both);
        node.inputs.erase(node.inputs.begin());
        node.inputs.insert(node.inputs.begin(), first->inputs.begin(), first->inputs.end());
        node.parameters.insert(node.parameters.begin(), first->parameters.begin(), first->parameters.end());
        fused.erase(first);
      }
    }
    fused.push_back(std::move(node));
  }
  return fused;
}

}  // namespace senone
