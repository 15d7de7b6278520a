#pragma once

#include <cstdint>

#include "cudamatrix/cu-matrix.h"
#include "nnet/parameters.h"

namespace senone {

/// Joins the gradients of several batches into that of their loss per label, as if they were one batch.
/// Both calls are fit to capture. `labels` is the latest batch's count, on the device.
class GradientAccumulator {
 public:
  /// What each part adds to dropout's seed. It is far, so that runs with neighbouring seeds share no masks.
  static constexpr uint32_t kSeedStride = 0x9e3779b9U;

  explicit GradientAccumulator(Parameters& parameters);

  /// Keeps the gradients in hand, and gives the next batch other dropout masks.
  void Keep(const int32_t* labels);
  /// Joins those that were kept to the gradients in hand, and starts afresh.
  void Finish(const int32_t* labels);

 private:
  Parameters& parameters_;
  /// Per label.
  CuMatrix<float> kept_;
  CuVector<int32_t> kept_labels_;
};

}  // namespace senone
