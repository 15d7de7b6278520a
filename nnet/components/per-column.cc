#include "nnet/components/per-column.h"

#include "cudamatrix/launch/map.h"
#include "nnet/components/activation.h"

namespace senone {
namespace {

void ScaleColumns(const char* name, const Pass& pass, ConstTensorView x, TensorView y) {
  Map(name, pass.frames.Masked(y), MultiplyOp{}, Out(y), In(x), PerColumn(pass.parameters[0].value));
}

struct ScaleBackwardOp {
  static constexpr int kFlops = 3;
  SENONE_HOST_DEVICE void operator()(float& dscale, float& dx, float dy, float x, float scale) const {
    dscale += dy * x;
    dx = dy * scale;
  }
};

struct SlopesOp {
  static constexpr int kFlops = 2;
  SENONE_HOST_DEVICE void operator()(float& y, float x, float positive, float negative) const {
    y = x * (x > 0 ? positive : negative);
  }
};

struct SlopesBackwardOp {
  static constexpr int kFlops = 8;
  SENONE_HOST_DEVICE void operator()(Sums<float, 2>& sums, float& dx, float dy, float x, float positive,
                                     float negative) const {
    sums[0] += dy * Max(x, 0.0F);
    sums[1] += dy * Min(x, 0.0F);
    dx = dy * (x > 0 ? positive : negative);
  }
};

}  // namespace

void FixedShift::Forward(const Pass& pass) const {
  Activation(InputDim(), Nonlinearity::kIdentity, /*has_bias=*/true).Forward(pass);
}

void FixedShift::Backward(const Pass& pass) const { Activation(InputDim(), Nonlinearity::kIdentity).Backward(pass); }

void ColumnScale::Forward(const Pass& pass) const { ScaleColumns("ColumnScale", pass, pass.inputs[0], pass.output); }

void ColumnScale::Backward(const Pass& pass) const {
  const TensorView dx = pass.input_gradients[0];
  if (!trained_) return ScaleColumns("ColumnScale.backward", pass, pass.output_gradient, dx);
  SumColumns("ColumnScale.backward", pass.frames.Masked(dx), ScaleBackwardOp{}, Into(pass.parameters[0].gradient),
             Out(dx), In(pass.output_gradient), In(pass.inputs[0]), PerColumn(pass.parameters[0].value));
}

void ParametricRelu::Forward(const Pass& pass) const {
  Map("ParametricRelu", pass.frames.Masked(pass.output), SlopesOp{}, Out(pass.output), In(pass.inputs[0]),
      PerColumn(pass.parameters[0].value), PerColumn(pass.parameters[1].value));
}

void ParametricRelu::Backward(const Pass& pass) const {
  const Parameter& positive = pass.parameters[0];
  const Parameter& negative = pass.parameters[1];
  SumColumns<float, 2>("ParametricRelu.backward", pass.frames.Masked(pass.output_gradient), SlopesBackwardOp{},
                       Into(positive.gradient, negative.gradient), Out(pass.input_gradients[0]),
                       In(pass.output_gradient), In(pass.inputs[0]), PerColumn(positive.value),
                       PerColumn(negative.value));
}

}  // namespace senone
