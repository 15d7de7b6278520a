#pragma once

#include <cstdint>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "nnet/losses/loss.h"
#include "nnet/optimizers/schedule.h"
#include "nnet/parameters.h"
#include "nnet/training-state.h"

namespace senone {

/// Multiplies the learning rate of `count` parameters, from the index `first` on.
struct RateFactor {
  size_t first = 0;
  size_t count = 0;
  float factor = 1;

  float Of(size_t parameter) const { return parameter >= first && parameter - first < count ? factor : 1; }
};

/// The formulas are those of PyTorch's SGD and AdamW, but weight decay is apart from the gradient in both.
struct OptimizerOptions {
  /// Natural gradient is SGD on gradients that a trainer has preconditioned.
  enum class Kind : uint8_t { kSgd, kAdamW, kNaturalGradient };

  Kind kind = Kind::kAdamW;
  Schedule schedule = {};
  /// SGD's momentum, or Adam's first beta.
  float momentum = 0.9F;
  float beta2 = 0.999F;
  float epsilon = 1e-8F;
  /// Each step shrinks the weights by this times the learning rate.
  float weight_decay = 0;
  /// A longer gradient is scaled down to this norm. 0 is no limit.
  float max_gradient_norm = 0;
  /// If false, weight decay spares biases, normalisations' scales and all other vectors.
  bool decay_vectors = true;
  RateFactor rate_factor = {};
  /// A trainer averages the weights over this many updates at the schedule's end.
  int64_t averaged_steps = 0;
  /// For natural gradient: the most that the rate times a parameter's direction may be, in norm.
  float max_change = 0.25F;

  /// Whether a weight's update needs no other gradient than its own.
  bool AllowsEarlyUpdates() const { return max_gradient_norm == 0 && kind != Kind::kNaturalGradient; }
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

/// The loss of the steps that were taken, and the count of the others. It lives on the device.
struct StepTotals : LossTotals {
  int64_t skipped = 0;
  /// Up to the latest step, so it is 0 if that one was taken.
  int64_t skipped_in_a_row = 0;
};

/// A step whose loss or gradient norm is not finite is skipped: only the clock moves. Where early updates are allowed
/// there is no norm, and a value of the gradient that is not finite spares only its own weight.
class Optimizer {
 public:
  /// `loss`, if given, is on the device. Each update moves it to the totals, and leaves it zero.
  Optimizer(Parameters& parameters, const OptimizerOptions& options, LossTotals* loss = nullptr);

  /// Queues one pass that updates all weights and their rounded copies from the gradients, and advances the clock.
  /// It leaves out what UpdateEarly has had since the last call.
  void Update();
  /// Only if the options allow it.
  void UpdateEarly(size_t index, const PendingProduct& gradient);
  /// Takes the running statistics as they are now for those that a skipped step goes back to.
  void KeepStatistics();

  VectorView<const StepTotals> totals() const { return totals_; }
  void AddTo(TrainingState& state) const;

 private:
  /// Neighbours in memory with the same settings, which take one launch.
  struct Run {
    Parameter all;
    float rate_factor;
    float weight_decay;
    /// Empty where the rule has no use for them.
    CuVector<float> mean;
    CuVector<float> mean_square;
  };

  struct Statistics {
    MatrixView<float> running;
    /// As the last step that was taken left them.
    CuVector<float> kept;
  };

  void FindSettings(bool ticks);
  void UpdatePart(const Run& run, const Parameter& part, const PendingProduct* gradient) const;

  Parameters& parameters_;
  OptimizerOptions options_;
  LossTotals* loss_;
  CuVector<StepTotals> totals_;
  std::vector<Run> runs_;
  std::vector<Statistics> statistics_;
  CuVector<float> column_squares_;
  CuVector<StepSettings> settings_;
  std::vector<Parameter> updated_early_;
};

}  // namespace senone
