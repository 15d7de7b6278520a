#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/ops/elementwise.h"
#include "nnet/batch.h"
#include "nnet/engine.h"

// Utterances into a batch, and an engine's results out again without their padding.

namespace senone {

/// A matrix's rows, one after another.
using Values = std::vector<float>;

struct Example {
  Values features;
  std::vector<int32_t> labels;
};
using Examples = std::vector<Example>;

inline int64_t FramesOf(const Network& network, const Example& example) {
  return std::ssize(example.features) / network.input().dim;
}

inline void FillBatch(const Network& network, const Examples& examples, Batch& batch) {
  std::vector<int64_t> frames;
  std::vector<Labels> labels;
  for (const Example& example : examples) {
    frames.push_back(FramesOf(network, example));
    labels.emplace_back(example.labels);
  }
  batch.Arrange(frames, labels);
  for (size_t i = 0; i < examples.size(); ++i) std::ranges::copy(examples[i].features, batch.Features(i).begin());
}

inline void AppendRows(ConstTensorView rows, Values& values) {
  const CuMatrix<float> wide(*rows.device(), rows.rows(), rows.cols());
  Convert(rows, wide);
  const Values copied = CopyToHost(wide);
  values.insert(values.end(), copied.begin(), copied.end());
}

inline Values ReadOutputs(const Engine& engine, const Batch& batch, size_t utterances) {
  Values values;
  for (size_t i = 0; i < utterances; ++i) {
    AppendRows(engine.Output().RowRange(batch.OutputRows(i).begin, batch.OutputRows(i).size()), values);
  }
  return values;
}

inline Values ReadInputGradient(const Engine& engine, const Network& network, const Examples& examples) {
  Values values;
  int64_t row = network.Margin();
  for (const Example& example : examples) {
    AppendRows(engine.InputGradient().RowRange(row, FramesOf(network, example)), values);
    row += RowsInBatch(network, FramesOf(network, example));
  }
  return values;
}

}  // namespace senone
