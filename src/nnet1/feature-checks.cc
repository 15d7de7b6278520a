#include "src/nnet1/feature-checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "cudamatrix/error.h"

namespace senone {

void CheckFeatureValues(const HostMatrix<float>& features, int64_t dim) {
  if (features.cols != dim)
    throw Error(fmt::format("the features have {} columns but the model takes {}", features.cols, dim));
  // This vectorises, and a search does not.
  int finite = 1;
  for (const float value : features.values) finite &= static_cast<int>(IsFinite(value));
  if (finite != 0) return;
  const auto bad = std::ranges::find_if_not(features.values, IsFinite);
  throw Error(fmt::format("frame {} of the features holds {}", (bad - features.values.begin()) / dim, *bad));
}

}  // namespace senone
