#include "nnet/components/scaled-sum.h"

#include "cudamatrix/launch/map.h"

namespace senone {
namespace {

struct ForwardOp {
  static constexpr int kFlops = 2;
  float scale;
  SENONE_HOST_DEVICE void operator()(float& y, float x, float skip) const { y = x + scale * skip; }
};

struct BackwardOp {
  static constexpr int kFlops = 1;
  float scale;
  SENONE_HOST_DEVICE void operator()(float& dx, float& dskip, float dy) const {
    dx = dy;
    dskip = scale * dy;
  }
};

}  // namespace

void ScaledSum::Forward(const Pass& pass) const {
  Map("Sum", pass.frames.Masked(pass.output), ForwardOp{scale_}, Out(pass.output), In(pass.inputs[0]),
      In(pass.inputs[1]));
}

void ScaledSum::Backward(const Pass& pass) const {
  Map("Sum.backward", pass.frames.Masked(pass.output_gradient), BackwardOp{scale_}, Out(pass.input_gradients[0]),
      Out(pass.input_gradients[1]), In(pass.output_gradient));
}

}  // namespace senone
