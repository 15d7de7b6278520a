#pragma once

#include <cstdint>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "nnet/parameters.h"
#include "nnet/training-state.h"

namespace senone {

/// The plain mean of samples of all that is not frozen, batch norm's statistics included. It stays on the device.
class WeightAverage {
 public:
  explicit WeightAverage(Parameters& parameters);

  /// Queues taking the present values as a sample.
  void Sample();
  /// Queues replacing the values, and their rounded copies, by the mean. Without a sample it does nothing.
  void Apply() const;
  void AddTo(TrainingState& state);

 private:
  struct Run {
    Parameter all;
    CuVector<float> mean;
  };

  const Parameters& parameters_;
  std::vector<Run> runs_;
  int64_t samples_ = 0;
};

}  // namespace senone
