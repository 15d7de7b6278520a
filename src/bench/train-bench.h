#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "cudamatrix/device.h"
#include "nnet/optimizers/optimizer.h"

namespace senone {

struct Workload {
  std::string_view name;
  /// A file in networks/.
  std::string_view network;
  int64_t utterances;
  int64_t frames;
  int64_t input_dim;
  int64_t classes;
  /// For each utterance; 0 means cross-entropy.
  int64_t ctc_labels;
  OptimizerOptions optimizer;
};

std::span<const Workload> Workloads();

struct StepTime {
  double milliseconds;
  int64_t weights;
};

/// Times Trainer::Step on random data that is already on the device: the median of five timings that together take
/// about `seconds`. Throws if the loss is not finite, as the time would then mean nothing.
StepTime TimeWorkload(const Workload& workload, Device& device, ElementType precision, double seconds);

}  // namespace senone
