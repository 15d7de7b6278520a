#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "nnet/download.h"
#include "nnet/engine.h"
#include "nnet/optimizers/fisher-factor.h"
#include "nnet/optimizers/optimizer.h"

namespace senone {

/// Turns gradients into the directions of online natural gradient, which SGD then follows. Each time-delay weight's is
/// multiplied on both sides by an inverse Fisher factor, and every parameter's is held to the max-change.
class NaturalGradient {
 public:
  /// How a parameter's gradient is scaled. It lives on the device.
  struct Scaling {
    float rate_factor;
    /// Null without a factor.
    const double* input_gain = nullptr;
    const double* output_gain = nullptr;
  };

  NaturalGradient(const Network& network, Parameters& parameters, const OptimizerOptions& options);

  /// Call it before each update's last batch. Every few steps it brings the factors up to date with what they saw last
  /// time, and gives what shows them this batch, which is not fit to capture. Otherwise it gives null.
  Engine::BackwardObserver BeginStep(const FisherFactor::Agree& agree = nullptr);
  /// Queues the change of the gradients. It is fit to capture. If one is not finite, so becomes `loss`, on the device.
  void Precondition(LossTotals* loss) const;
  /// After an update that the factors were shown. They learn nothing from one that was skipped.
  void EndObservedStep(VectorView<const StepTotals> totals);
  void AddTo(TrainingState& state);

 private:
  /// A side of width 1 has no factor.
  struct Sides {
    std::optional<FisherFactor> input;
    std::optional<FisherFactor> output;
  };

  void AddFactors(const Node& node);
  void Observe(const Node& node, const Pass& pass, const FisherFactor::Agree& agree);
  /// The vectors are the rows of `parts`, side by side, that `mask` does not call padding.
  void Show(FisherFactor& factor, const std::vector<ConstTensorView>& parts, const int32_t* mask,
            const FisherFactor::Agree& agree) const;
  void LimitChanges(LossTotals* loss) const;

  Parameters& parameters_;
  OptimizerOptions options_;
  /// By parameter.
  std::map<int, Sides> factors_;
  /// The vectors that a factor is shown.
  CuVector<float> vectors_;
  CuVector<float> scratch_;
  // For each parameter that learns: its rows in the gradients, taken as a matrix as wide as their alignment; its
  // scaling; and a row for its sums of squares, then its scale.
  CuVector<RowSpan> spans_;
  CuVector<Scaling> scalings_;
  CuMatrix<float> scales_;
  int64_t step_ = 0;
  int64_t next_observed_step_ = 0;
  /// As the latest observed step left them.
  Download<StepTotals> observed_totals_;
};

}  // namespace senone
