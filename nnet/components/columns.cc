#include "nnet/components/columns.h"

#include "cudamatrix/launch/map.h"
#include "cudamatrix/ops/copy.h"

namespace senone {
namespace {

void CopyFrames(const char* name, const Frames& frames, ConstTensorView x, TensorView y) {
  Map(name, frames.Masked(y), AssignOp{}, Out(y), In(x));
}

}  // namespace

void Slice::Forward(const Pass& pass) const {
  CopyFrames("Slice", pass.frames, pass.inputs[0].ColRange(first_, dim_), pass.output);
}

void Slice::Backward(const Pass& pass) const {
  if (!pass.accumulate) SetZero(pass.input_gradients[0]);
  const TensorView dx = pass.input_gradients[0].ColRange(first_, dim_);
  Map("Slice.backward", pass.frames.Masked(dx), AccumulateOp{}, InOut(dx), In(pass.output_gradient));
}

void Concatenation::Forward(const Pass& pass) const {
  int64_t first = 0;
  for (const ConstTensorView& x : pass.inputs) {
    CopyFrames("Concatenation", pass.frames, x, pass.output.ColRange(first, x.cols()));
    first += x.cols();
  }
}

void Concatenation::Backward(const Pass& pass) const {
  int64_t first = 0;
  for (const TensorView& dx : pass.input_gradients) {
    CopyFrames("Concatenation.backward", pass.frames, pass.output_gradient.ColRange(first, dx.cols()), dx);
    first += dx.cols();
  }
}

}  // namespace senone
