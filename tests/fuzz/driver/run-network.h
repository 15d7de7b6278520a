#pragma once

#include "tests/nnet/examples.h"

namespace senone {

inline bool IsSmall(const Network& network) {
  constexpr int64_t kMostValues = 10000;
  int64_t values = 0;
  for (const ParameterSpec& spec : network.parameters()) values += spec.rows * spec.cols;
  for (const auto& value : network.values()) values += value.dim * (16 + network.Margin());
  return values <= kMostValues;
}

/// Whatever a parser accepts must be safe to run.
inline void RunOnZeros(const Network& network, Parameters& parameters) {
  Batch batch(network, nullptr, Device::Cpu());
  FillBatch(network, {{Values(network.input().dim * (network.FewestFrames() + 2)), {}}}, batch);
  Engine engine(network, parameters, nullptr);
  engine.Load(batch);
  engine.Run();
}

}  // namespace senone
