#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "nnet/batch.h"
#include "nnet/network-file.h"
#include "nnet/optimizers/optimizer.h"

namespace senone {

/// A network and the shape of its batch.
struct Workload {
  std::string name;
  NetworkFile network;
  int64_t utterances;
  int64_t frames;
  int64_t input_dim;
  int64_t classes;
  /// For each utterance; 0 means cross-entropy.
  int64_t ctc_labels;
  OptimizerOptions optimizer;
};

/// Those of `senone bench train`.
std::vector<Workload> ReferenceWorkloads();

/// What a training step of a workload needs, with random weights, features and labels.
struct PreparedWorkload {
  PreparedWorkload(const Workload& workload, Device& device, ElementType precision);

  Network network;
  Parameters parameters;
  std::unique_ptr<Loss> loss;
  Batch batch;
};

}  // namespace senone
