#include "nnet/components/normalized-pooling.h"

#include "cudamatrix/launch/map.h"
#include "nnet/components/batch-norm-ops.h"
#include "nnet/components/pooling.h"

namespace senone {
namespace {

using batch_norm::Rectifier;

/// After the batch norm's saved rows. Each has a row for each utterance.
enum Block : uint8_t { kOwnMean, kOwnVariance, kBiasGradient, kBlocks };

MatrixView<float> Saved(const Pass& pass, Block block) { return pass.SavedBlock(block, batch_norm::kSavedRows); }

struct FinishOwnOp {
  Rectifier rectify;
  SENONE_HOST_DEVICE void operator()(const Sums<float, 2>& sums, float& mean, float& variance, float pivot, float bias,
                                     RowSpan frames) const {
    const Moments own = Moments::From(sums, rectify(pivot, bias), static_cast<float>(frames.size()));
    mean = own.mean;
    variance = own.variance;
  }
};

struct JoinUtterancesOp {
  SENONE_HOST_DEVICE void operator()(Sums<float, 2>& sums, float mean, float variance, float pivot,
                                     RowSpan frames) const {
    const float distance = mean - pivot;
    sums[0] += static_cast<float>(frames.size()) * distance;
    sums[1] += static_cast<float>(frames.size()) * (distance * distance + variance);
  }
};

struct OutputOp {
  SENONE_HOST_DEVICE void operator()(float& mean, float& deviation, float own_mean, float own_variance,
                                     float batch_mean, float scale) const {
    mean = (own_mean - batch_mean) * scale;
    deviation = std::sqrt(Max(own_variance * scale * scale, StatisticsPooling::kVarianceFloor));
  }
};

/// A normalised frame's gradient, times the frames in its utterance, is dmean + this times (x - the utterance's mean).
SENONE_HOST_DEVICE float OwnSlope(float ddeviation, float own_variance, float scale) {
  const bool floored = !(own_variance * scale * scale > StatisticsPooling::kVarianceFloor);
  return floored ? 0 : ddeviation / std::sqrt(own_variance);
}

struct GradientSumsOp {
  SENONE_HOST_DEVICE void operator()(Sums<float, 2>& sums, float dmean, float ddeviation, float own_mean,
                                     float own_variance, float batch_mean, float scale) const {
    sums[0] += dmean;
    sums[1] += dmean * (own_mean - batch_mean) + OwnSlope(ddeviation, own_variance, scale) * own_variance;
  }
};

/// The input's gradient is a line in the rectified input. Its value at the batch's mean, and its slope, take the places
/// of the utterance's mean and variance.
struct LineOp {
  SENONE_HOST_DEVICE void operator()(float& own_mean, float& own_variance, float dmean, float ddeviation,
                                     float batch_mean, float scale, float mean_gradient, float slope,
                                     RowSpan frames) const {
    const auto count = static_cast<float>(frames.size());
    const float own_slope = OwnSlope(ddeviation, own_variance, scale);
    own_mean = scale * ((dmean + own_slope * (batch_mean - own_mean)) / count - mean_gradient);
    own_variance = scale * (own_slope / count - slope);
  }
};

struct BackwardOp {
  static constexpr int kFlops = 6;
  Rectifier rectify;
  SENONE_HOST_DEVICE void operator()(float& bias_gradient, float& dx, float x, float bias, float batch_mean,
                                     float at_mean, float slope) const {
    const float rectified = rectify(x, bias);
    dx = rectified > rectify.floor ? at_mean + slope * (rectified - batch_mean) : 0;
    bias_gradient += dx;
  }
};

}  // namespace

int64_t NormalizedPooling::SavedRows(const PassSizes& sizes) const {
  return batch_norm::kSavedRows + kBlocks * sizes.utterances;
}

void NormalizedPooling::Forward(const Pass& pass) const {
  const batch_norm::Operands o(pass, neighbours_);
  const ConstTensorView x = pass.inputs[0];
  const MatrixView<float> means = Saved(pass, kOwnMean);
  const MatrixView<float> variances = Saved(pass, kOwnVariance);
  const Domain utterances = pass.frames.Masked(means);
  const auto pivot = FirstRowOf(x, pass.input_frames.spans);
  const PerRow frames(pass.input_frames.spans);
  SumColumns<float, 2>("NormalizedPooling", pass.input_frames.ByUtterance(x), batch_norm::StatisticsOp{o.rectify},
                       Then(FinishOwnOp{o.rectify}, Out(means), Out(variances), pivot, o.bias, frames), In(x), pivot,
                       o.bias);
  if (pass.training) {
    const auto first_mean = PerColumn(means.RowRange(0, 1));
    SumColumns<float, 2>("NormalizedPooling.statistics", utterances, JoinUtterancesOp{},
                         o.FinishStatistics(Rectifier{-kInfinity}, first_mean, Constant(0.0F)), In(means),
                         In(variances), first_mean, frames);
  } else {
    o.UseRunningStatistics();
  }
  Map("NormalizedPooling.output", utterances, OutputOp{}, Out(pass.output.ColRange(0, input_dim_)),
      Out(pass.output.ColRange(input_dim_, input_dim_)), In(means), In(variances), o.Column(batch_norm::kMean),
      o.Column(batch_norm::kScale));
}

void NormalizedPooling::Backward(const Pass& pass) const {
  const batch_norm::Operands o(pass, neighbours_);
  const MatrixView<float> means = Saved(pass, kOwnMean);
  const MatrixView<float> variances = Saved(pass, kOwnVariance);
  const Domain utterances = pass.frames.Masked(means);
  const auto dmean = In(pass.output_gradient.ColRange(0, input_dim_));
  const auto ddeviation = In(pass.output_gradient.ColRange(input_dim_, input_dim_));
  const auto batch_mean = o.Column(batch_norm::kMean);
  const auto scale = o.Column(batch_norm::kScale);
  SumColumns<float, 2>("NormalizedPooling.backward-sums", utterances, GradientSumsOp{}, o.FinishGradientSums(), dmean,
                       ddeviation, In(means), In(variances), batch_mean, scale);
  Map("NormalizedPooling.backward-lines", utterances, LineOp{}, InOut(means), InOut(variances), dmean, ddeviation,
      batch_mean, scale, o.Column(batch_norm::kMeanGradient), o.Column(batch_norm::kSlope),
      PerRow(pass.input_frames.spans));
  const TensorView dx = pass.input_gradients[0];
  SumColumns("NormalizedPooling.backward", pass.input_frames.ByUtterance(dx), BackwardOp{o.rectify},
             Into(Saved(pass, kBiasGradient)), Out(dx), In(pass.inputs[0]), o.bias, batch_mean, PerSegment(means),
             PerSegment(variances));
  if (!neighbours_.bias) return;
  SumColumns("NormalizedPooling.bias-gradient", utterances, AccumulateOp{}, o.IntoBiasGradient(),
             In(Saved(pass, kBiasGradient)));
}

}  // namespace senone
