#include "src/training/priors.h"

#include <cmath>
#include <numeric>

namespace senone {

void StartFromPriors(const ClassCounts& counts, Model& model) {
  const Node& last = model.network.nodes().back();
  if (last.parameters.size() != 1 || !model.network.parameters()[last.parameters[0]].name.ends_with(".bias")) return;
  // Each class is given one frame more, so that none is impossible.
  const int64_t frames = std::reduce(counts.begin(), counts.end()) + std::ssize(counts);
  const float even_share = static_cast<float>(frames) / static_cast<float>(counts.size());
  std::vector<float> bias;
  for (const int64_t count : counts) bias.push_back(std::log(static_cast<float>(count + 1) / even_share));
  model.parameters.Set(last.parameters[0], bias);
}

}  // namespace senone
