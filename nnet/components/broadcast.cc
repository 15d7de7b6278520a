#include "nnet/components/broadcast.h"

#include "cudamatrix/launch/map.h"

namespace senone {
namespace {

struct SumOp {
  static constexpr int kFlops = 2;
  float scale;
  SENONE_HOST_DEVICE void operator()(float& y, float x, float row) const { y = x + scale * row; }
};

struct SumBackwardOp {
  static constexpr int kFlops = 2;
  float scale;
  SENONE_HOST_DEVICE void operator()(float& drow, float& dx, float dy) const {
    dx = dy;
    drow += scale * dy;
  }
};

struct ProductBackwardOp {
  static constexpr int kFlops = 3;
  SENONE_HOST_DEVICE void operator()(float& drow, float& dx, float dy, float x, float row) const {
    dx = dy * row;
    drow += dy * x;
  }
};

}  // namespace

void BroadcastSum::Forward(const Pass& pass) const {
  Map("BroadcastSum", pass.frames.ByUtterance(pass.output), SumOp{scale_}, Out(pass.output), In(pass.inputs[0]),
      PerSegment(pass.inputs[1]));
}

void BroadcastSum::Backward(const Pass& pass) const {
  SumColumns("BroadcastSum.backward", pass.frames.ByUtterance(pass.output_gradient), SumBackwardOp{scale_},
             Into(pass.input_gradients[1]), Out(pass.input_gradients[0]), In(pass.output_gradient));
}

void BroadcastProduct::Forward(const Pass& pass) const {
  Map("BroadcastProduct", pass.frames.ByUtterance(pass.output), MultiplyOp{}, Out(pass.output), In(pass.inputs[0]),
      PerSegment(pass.inputs[1]));
}

void BroadcastProduct::Backward(const Pass& pass) const {
  SumColumns("BroadcastProduct.backward", pass.frames.ByUtterance(pass.output_gradient), ProductBackwardOp{},
             Into(pass.input_gradients[1]), Out(pass.input_gradients[0]), In(pass.output_gradient), In(pass.inputs[0]),
             PerSegment(pass.inputs[1]));
}

}  // namespace senone
