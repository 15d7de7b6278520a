#include "nnet/components/activation.h"

#include "cudamatrix/launch/map.h"
#include "nnet/components/optional-parameters.h"

namespace senone {
namespace {

// Each function gives its slope in terms of its output, so that the input need not be kept.

struct IdentityFunction {
  static constexpr const char* kForward = "Bias";
  static constexpr const char* kBackward = "Bias.backward";
  SENONE_HOST_DEVICE static float Value(float x) { return x; }
  SENONE_HOST_DEVICE static float Slope(float /*y*/) { return 1; }
};

struct ReluFunction {
  static constexpr const char* kForward = "Relu";
  static constexpr const char* kBackward = "Relu.backward";
  SENONE_HOST_DEVICE static float Value(float x) { return AtLeast(x, 0); }
  SENONE_HOST_DEVICE static float Slope(float y) { return y > 0 ? 1 : 0; }
};

struct SigmoidFunction {
  static constexpr const char* kForward = "Sigmoid";
  static constexpr const char* kBackward = "Sigmoid.backward";
  SENONE_HOST_DEVICE static float Value(float x) { return Sigmoid(x); }
  SENONE_HOST_DEVICE static float Slope(float y) { return y * (1 - y); }
};

struct TanhFunction {
  static constexpr const char* kForward = "Tanh";
  static constexpr const char* kBackward = "Tanh.backward";
  SENONE_HOST_DEVICE static float Value(float x) { return Tanh(x); }
  SENONE_HOST_DEVICE static float Slope(float y) { return 1 - y * y; }
};

template <class Body>
void WithFunction(Nonlinearity function, const Body& body) {
  switch (function) {
    case Nonlinearity::kIdentity:
      return body(IdentityFunction{});
    case Nonlinearity::kRelu:
      return body(ReluFunction{});
    case Nonlinearity::kSigmoid:
      return body(SigmoidFunction{});
    case Nonlinearity::kTanh:
      return body(TanhFunction{});
  }
}

template <class Function>
struct ForwardOp {
  static constexpr int kFlops = 2;
  SENONE_HOST_DEVICE void operator()(float& y, float x, float bias) const { y = Function::Value(x + bias); }
};

template <class Function>
struct BackwardOp {
  static constexpr int kFlops = 4;
  SENONE_HOST_DEVICE void operator()(float& dx, float dy, float y) const { dx = dy * Function::Slope(y); }
  SENONE_HOST_DEVICE void operator()(float& bias_gradient, float& dx, float dy, float y) const {
    (*this)(dx, dy, y);
    bias_gradient += dx;
  }
};

template <class Function>
auto OutputOperand(const Pass& pass) {
  if constexpr (std::is_same_v<Function, IdentityFunction>)
    return Constant(0.0F);
  else
    return In(pass.output);
}

}  // namespace

std::vector<ParameterSpec> Activation::ParameterSpecs() const {
  if (!has_bias_) return {};
  return {{.name = "bias", .cols = InputDim()}};
}

void Activation::Forward(const Pass& pass) const {
  WithFunction(function_, [&]<class Function>(Function) {
    Map(Function::kForward, pass.frames.Masked(pass.output), ForwardOp<Function>{}, Out(pass.output),
        Fresh(pass.inputs[0], pass.pending), BiasOrZero(pass));
  });
}

void Activation::Backward(const Pass& pass) const {
  WithFunction(function_, [&]<class Function>(Function) {
    const Domain cells = pass.frames.Masked(pass.output_gradient);
    const auto dx = Out(pass.input_gradients[0]);
    const ConstTensorView dy = pass.output_gradient;
    const auto y = OutputOperand<Function>(pass);
    if (!has_bias_) return Map(Function::kBackward, cells, BackwardOp<Function>{}, dx, In(dy), y);
    SumColumns(Function::kBackward, cells, BackwardOp<Function>{}, IntoGradients(pass.parameters[0]), dx,
               Fresh(dy, pass.pending), y);
  });
}

}  // namespace senone
