#pragma once

#include <cstdint>

#include "cudamatrix/cu-matrix.h"
#include "nnet/optimizers/schedule.h"
#include "nnet/parameters.h"

namespace senone {

/// The formulas are those of PyTorch's SGD and AdamW, but weight decay is apart from the gradient in both.
struct OptimizerOptions {
  enum class Kind : uint8_t { kSgd, kAdamW };

  Kind kind = Kind::kAdamW;
  Schedule schedule = {};
  /// SGD's momentum, or Adam's first beta.
  float momentum = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  /// Each step shrinks the weights by this times the learning rate.
  float weight_decay = 0;
  /// A longer gradient is scaled down to this norm, and one that is not finite changes nothing. 0 turns both off.
  float max_gradient_norm = 0;
};

/// What all weights' updates in one step have in common. It is worked out on the device.
struct StepSettings {
  float rate;
  /// Zero if the step is to be skipped.
  float gradient_scale;
  /// Adam's corrections for its averages starting at zero.
  float mean_scale;
  float root_scale;
};

class Optimizer {
 public:
  Optimizer(Parameters& parameters, const OptimizerOptions& options);

  /// Queues one pass that updates all weights and their rounded copies from the gradients, and advances the clock.
  void Update();

 private:
  void BeginStep(MatrixView<const float> gradient);

  Parameters& parameters_;
  OptimizerOptions options_;
  CuMatrix<float> mean_;
  CuMatrix<float> mean_square_;
  CuVector<float> column_squares_;
  CuVector<StepSettings> settings_;
};

}  // namespace senone
