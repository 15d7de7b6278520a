#include <array>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/ops/copy.h"
#include "nnet/components/moments.h"
#include "nnet/components/optional-parameters.h"
#include "nnet/components/scaled-norm.h"

namespace senone {
namespace {

/// Each has a row for each utterance. The last two are sums over its frames.
enum Statistic : uint8_t { kMean, kInverseDeviation, kScaleGradient, kShiftGradient, kStatistics };

/// The number of frames in each segment.
struct FrameCount : ComputedOperand {
  [[maybe_unused]] static constexpr bool kVariesByRow = false;  // Only a GPU asks.
  const RowSpan* spans;
  SENONE_HOST_DEVICE Constant<float> Open(Place place) const {
    return Constant(static_cast<float>(spans[place.segment].size()));
  }
};

struct FinishStatisticsOp {
  float epsilon;
  SENONE_HOST_DEVICE void operator()(const Sums<float, 2>& sums, float& mean, float& inverse_deviation, float pivot,
                                     float count) const {
    const Moments moments = Moments::From(sums, pivot, count);
    mean = moments.mean;
    inverse_deviation = 1 / std::sqrt(moments.variance + epsilon);
  }
};

struct ForwardOp {
  static constexpr int kFlops = 4;
  SENONE_HOST_DEVICE void operator()(float& y, float x, float mean, float inverse_deviation, float scale,
                                     float shift) const {
    y = scale * inverse_deviation * (x - mean) + shift;
  }
};

struct GradientSumsOp {
  static constexpr int kFlops = 5;
  SENONE_HOST_DEVICE void operator()(Sums<float, 2>& sums, float dy, float x, float mean,
                                     float inverse_deviation) const {
    sums[0] += dy * (x - mean) * inverse_deviation;
    sums[1] += dy;
  }
};

struct BackwardOp {
  static constexpr int kFlops = 8;
  SENONE_HOST_DEVICE void operator()(float& dx, float dy, float x, float mean, float inverse_deviation, float scale,
                                     float scale_gradient, float shift_gradient, float count) const {
    dx = scale * inverse_deviation * (dy - (shift_gradient + scale_gradient * (x - mean) * inverse_deviation) / count);
  }
};

}  // namespace

int64_t GroupNorm::SavedRows(const PassSizes& sizes) const { return kStatistics * sizes.utterances; }

void GroupNorm::Forward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  const Domain cells = pass.frames.ByUtterance(x);
  const auto pivot = FirstRowOf(x, pass.frames.spans);
  const Then finish(FinishStatisticsOp{epsilon()}, Out(pass.SavedBlock(kMean)), Out(pass.SavedBlock(kInverseDeviation)),
                    pivot, FrameCount{{}, pass.frames.spans});
  SumColumns<float, 2>("GroupNorm.statistics", cells, MomentSumsOp{}, finish, In(x), pivot);
  Map("GroupNorm", cells, ForwardOp{}, Out(pass.output), In(x), PerSegment(pass.SavedBlock(kMean)),
      PerSegment(pass.SavedBlock(kInverseDeviation)), PerColumn(pass.parameters[0].value),
      PerColumn(pass.parameters[1].value));
}

void GroupNorm::Backward(const Pass& pass) const {
  const Domain cells = pass.frames.ByUtterance(pass.output_gradient);
  const auto dy = In(pass.output_gradient);
  const auto x = In(pass.inputs[0]);
  const auto mean = PerSegment(pass.SavedBlock(kMean));
  const auto inverse_deviation = PerSegment(pass.SavedBlock(kInverseDeviation));
  const std::array sums{pass.SavedBlock(kScaleGradient), pass.SavedBlock(kShiftGradient)};
  for (const MatrixView<float>& own : sums) SetZero(own);  // For the places that the batch does not use.
  SumColumns<float, 2>("GroupNorm.backward-sums", cells, GradientSumsOp{}, Into(sums[0], sums[1]), dy, x, mean,
                       inverse_deviation);
  for (size_t i = 0; i < sums.size(); ++i)
    SumColumns("GroupNorm.gradients", Over(sums[i]), AccumulateOp{}, IntoGradients(pass.parameters[i]), In(sums[i]));
  Map("GroupNorm.backward", cells, BackwardOp{}, Out(pass.input_gradients[0]), dy, x, mean, inverse_deviation,
      PerColumn(pass.parameters[0].value), PerSegment(sums[0]), PerSegment(sums[1]), FrameCount{{}, pass.frames.spans});
}

}  // namespace senone
