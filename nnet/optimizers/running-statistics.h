#pragma once

#include <vector>

#include "nnet/parameters.h"

namespace senone {

/// What a forward pass changes in training: batch norm's means and variances, unless frozen, in a few long rows.
inline std::vector<MatrixView<float>> RunningStatistics(const Parameters& parameters) {
  // Others that have no gradient are constants, such as indices, which a mean over ranks would round.
  const auto runs = [&](size_t i) {
    const ParameterSpec& spec = parameters.specs()[i];
    return !spec.trained && (spec.name.ends_with(".mean") || spec.name.ends_with(".variance"));
  };
  std::vector<MatrixView<float>> rows;
  for (const auto& [first, all] : parameters.Runs([&](size_t a, size_t b) { return runs(a) == runs(b); })) {
    if (runs(first)) rows.push_back(all.value);
  }
  return rows;
}

}  // namespace senone
