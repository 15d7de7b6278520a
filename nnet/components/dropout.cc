#include "nnet/components/dropout.h"

#include "cudamatrix/launch/map.h"
#include "nnet/components/dropout-mask.h"

namespace senone {
namespace {

void ApplyMask(const char* name, const DropoutOptions& options, const Pass& pass, ConstTensorView x, TensorView y) {
  WithDropoutMask(options, pass,
                  [&](const auto& mask) { Map(name, pass.frames.Masked(y), MultiplyOp{}, Out(y), In(x), mask); });
}

}  // namespace

void Dropout::Forward(const Pass& pass) const { ApplyMask("Dropout", options_, pass, pass.inputs[0], pass.output); }

void Dropout::Backward(const Pass& pass) const {
  ApplyMask("Dropout.backward", options_, pass, pass.output_gradient, pass.input_gradients[0]);
}

}  // namespace senone
