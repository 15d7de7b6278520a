#pragma once

#include "cudamatrix/launch/map.h"
#include "nnet/components/batch-norm.h"
#include "nnet/components/moments.h"
#include "nnet/components/optional-parameters.h"

// What batch norm shares with the components that it is fused into.

namespace senone::batch_norm {

/// The newest batch's least share in the running statistics. Early on they are plain averages.
inline constexpr float kLeastShare = 0.05F;

/// kDepth is how far below zero the output is where the ReLU is off, rounded as the output is; or 0 with no ReLU.
enum SavedRow : uint8_t { kMean, kScale, kDepth, kMeanGradient, kSlope, kSavedRows };

/// The bias and ReLU before the normalisation. A floor of minus infinity is no ReLU.
struct Rectifier {
  float floor;
  SENONE_HOST_DEVICE float operator()(float x, float bias) const { return AtLeast(x + bias, floor); }
};

struct StatisticsOp {
  static constexpr int kFlops = 6;
  Rectifier rectify;
  SENONE_HOST_DEVICE void operator()(Sums<float, 2>& sums, float x, float pivot, float bias) const {
    Moments::Add(sums, rectify(x, bias), rectify(pivot, bias));
  }
};

struct UseStatisticsOp {
  static constexpr int kFlops = 3;
  SENONE_HOST_DEVICE void operator()(float& mean, float& scale, float given_mean, float variance) const {
    mean = given_mean;
    scale = 1 / std::sqrt(variance + BatchNorm::kEpsilon);
  }
};

struct FinishStatisticsOp {
  Rectifier rectify;
  bool in_bf16;
  SENONE_HOST_DEVICE void operator()(const Sums<float, 2>& sums, float& mean, float& scale, float& depth,
                                     float& running_mean, float& running_variance, float pivot, float bias,
                                     int32_t count, TrainingClock clock) const {
    const Moments batch = Moments::From(sums, rectify(pivot, bias), static_cast<float>(count));
    UseStatisticsOp{}(mean, scale, batch.mean, batch.variance);
    depth = rectify.floor != 0 ? 0 : in_bf16 ? static_cast<float>(Bf16(mean * scale)) : mean * scale;
    if (!IsFinite(batch.variance)) return;
    const float share = Max(1 / (static_cast<float>(clock.earlier_batches + clock.step) + 1), kLeastShare);
    running_mean += share * (batch.mean - running_mean);
    running_variance += share * (batch.variance - running_variance);
  }
};

/// The gradient loses its mean and its regression on the input, since the output can follow neither.
struct FinishGradientSumsOp {
  bool is_normalized;
  SENONE_HOST_DEVICE void operator()(const Sums<float, 2>& sums, float& mean_gradient, float& slope, float scale,
                                     int32_t count) const {
    mean_gradient = sums[0] / static_cast<float>(count);
    slope = sums[1] / static_cast<float>(count) * (is_normalized ? 1 : scale * scale);
  }
};

/// One pass's operands, with neutral ones for the neighbours that are absent.
struct Operands {
  Operands(const Pass& current, const BatchNormNeighbours& neighbours)
      : pass(current),
        bias_parameter(neighbours.bias ? pass.parameters[0] : Parameter{}),
        bias(pass, bias_parameter),
        rectify{neighbours.relu ? 0 : -kInfinity} {}

  MatrixView<float> Saved(SavedRow row) const { return pass.saved.RowRange(row, 1); }
  auto Column(SavedRow row) const { return PerColumn(Saved(row)); }
  MatrixView<float> RunningMean() const { return pass.parameters.end()[-2].value; }
  MatrixView<float> RunningVariance() const { return pass.parameters.back().value; }

  /// For Moments' sums about `of(pivot, pivot_bias)`.
  template <class Pivot, class Bias>
  auto FinishStatistics(Rectifier of, const Pivot& pivot, const Bias& pivot_bias) const {
    return Then(FinishStatisticsOp{of, pass.output.type() == ElementType::kBf16}, Out(Saved(kMean)), Out(Saved(kScale)),
                Out(Saved(kDepth)), InOut(RunningMean()), InOut(RunningVariance()), pivot, pivot_bias,
                Scalar(pass.input_frames.count), Scalar(pass.clock));
  }
  void UseRunningStatistics() const {
    Map("BatchNorm.statistics", Over(RunningMean()), UseStatisticsOp{}, Out(Saved(kMean)), Out(Saved(kScale)),
        In(RunningMean()), In(RunningVariance()));
  }
  /// For the sums of the output's gradient, and of that times the input's distance from its mean, or times the output.
  auto FinishGradientSums(bool of_output = false) const {
    return Then(FinishGradientSumsOp{of_output}, Out(Saved(kMeanGradient)), Out(Saved(kSlope)), In(Saved(kScale)),
                Scalar(pass.input_frames.count));
  }
  auto IntoBiasGradient() const { return IntoGradients(bias_parameter); }

  const Pass& pass;
  Parameter bias_parameter;
  BiasOrZero bias;
  Rectifier rectify;
};

}  // namespace senone::batch_norm
