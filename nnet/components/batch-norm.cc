#include "nnet/components/batch-norm.h"

#include "nnet/components/batch-norm-ops.h"
#include "nnet/components/dropout-mask.h"

namespace senone {
namespace {

using batch_norm::Rectifier;
using enum batch_norm::SavedRow;

struct ForwardOp {
  static constexpr int kFlops = 7;
  Rectifier rectify;
  float skip_scale;
  SENONE_HOST_DEVICE void operator()(float& y, float x, float bias, float mean, float scale, float mask,
                                     float skip) const {
    y = (rectify(x, bias) - mean) * scale * mask + skip_scale * skip;
  }
};

struct GradientSumsOp {
  static constexpr int kFlops = 7;
  Rectifier rectify;
  SENONE_HOST_DEVICE void operator()(Sums<float, 2>& sums, float dy, float x, float bias, float mean,
                                     float mask) const {
    sums[0] += dy * mask;
    sums[1] += dy * mask * (rectify(x, bias) - mean);
  }
};

struct BackwardOp {
  static constexpr int kFlops = 11;
  Rectifier rectify;
  float skip_scale;
  SENONE_HOST_DEVICE void operator()(float& bias_gradient, float& dx, float& dskip, float dy, float x, float bias,
                                     float mean, float scale, float mean_gradient, float slope, float mask) const {
    const float rectified = rectify(x, bias);
    dx = rectified > rectify.floor ? scale * (dy * mask - mean_gradient - slope * (rectified - mean)) : 0;
    dskip = skip_scale * dy;
    bias_gradient += dx;
  }
};

}  // namespace

std::vector<ParameterSpec> BatchNorm::ParameterSpecs() const {
  return {{.name = "mean", .cols = InputDim(), .trained = false},
          {.name = "variance", .cols = InputDim(), .centre = 1, .trained = false}};
}

int64_t BatchNorm::SavedRows(const PassSizes& /*sizes*/) const { return kSavedRows; }

void BatchNorm::Forward(const Pass& pass) const {
  const batch_norm::Operands o(pass, neighbours_);
  const ConstTensorView x = pass.inputs[0];
  const Domain cells = pass.frames.Masked(x);
  const auto measure = [&](const auto& values, const auto& pivot) {
    SumColumns<float, 2>("BatchNorm.statistics", cells, batch_norm::StatisticsOp{o.rectify},
                         o.FinishStatistics(o.rectify, pivot, o.bias), values, pivot, o.bias);
  };
  if (!pass.training) {
    o.UseRunningStatistics();
  } else if (pass.pending != nullptr && !pass.pending->Empty()) {
    // No frame has been made to serve as the pivot. But bf16 loses a spread long before these sums in float do.
    measure(Fresh(x.As<Bf16>(), pass.pending, /*keep=*/true), Constant(0.0F));
  } else {
    measure(In(x), FirstRowOf(x, pass.frames.spans));
  }

  const auto normalize = [&](const auto& values, const auto& mask) {
    const auto run = [&](const auto& skip) {
      Map("BatchNorm", cells.Again(), ForwardOp{o.rectify, neighbours_.skip_scale.value_or(0)}, Out(pass.output),
          values, o.bias, o.Column(kMean), o.Column(kScale), mask, skip);
    };
    neighbours_.skip_scale ? run(In(pass.inputs[1])) : run(Constant(0.0F));
  };
  if (pass.training && neighbours_.dropout) return normalize(In(x), DropoutMask(*neighbours_.dropout, pass.clock));
  normalize(Fresh(x, pass.training ? nullptr : pass.pending), Constant(1.0F));
}

void BatchNorm::Backward(const Pass& pass) const {
  const batch_norm::Operands o(pass, neighbours_);
  const TensorView dy = pass.output_gradient;
  const Domain cells = pass.frames.Masked(dy);
  // With the depth for both its bias and its mean, the output passes the ReLU where the input did, and stays as it is.
  const bool from_output = BackwardReadsOutput();
  const auto x = In(from_output ? ConstTensorView(pass.output) : pass.inputs[0]);
  const BiasOrZero bias =
      from_output ? BiasOrZero(pass, {.value = o.Saved(kDepth), .rounded = {}, .gradient = {}}) : o.bias;
  const auto mean = o.Column(from_output ? kDepth : kMean);
  WithDropoutMask(neighbours_.dropout.value_or(DropoutOptions{}), pass, [&](const auto& mask) {
    SumColumns<float, 2>("BatchNorm.backward-sums", cells, GradientSumsOp{o.rectify}, o.FinishGradientSums(from_output),
                         Fresh(dy, pass.pending, /*keep=*/true), x, bias, mean, mask);
    const auto run = [&](const auto& dskip) {
      SumColumns("BatchNorm.backward", cells.Again(), BackwardOp{o.rectify, neighbours_.skip_scale.value_or(0)},
                 o.IntoBiasGradient(), Out(pass.input_gradients[0]), dskip, In(dy), x, bias, mean, o.Column(kScale),
                 o.Column(kMeanGradient), o.Column(kSlope), mask);
    };
    const bool writes_skip = neighbours_.skip_scale && pass.input_gradients[1].data() != nullptr;
    writes_skip ? run(Out(pass.input_gradients[1])) : run(PaddingOf(dy));
  });
}

}  // namespace senone
