#pragma once

#include "cudamatrix/launch/sums.h"
#include "nnet/component.h"

// Operands for a vector that a component may lack, and for the gradient of one that may be frozen. One kernel then
// serves both cases.

namespace senone {

/// A parameter's value for each column, or zero if it is null. A pass gives its last one.
struct BiasOrZero : GatheredOperand {
  static constexpr bool kVariesByRow = false;
  int32_t present;  // A bool stops GCC from vectorising.
  /// With no bias it is never read, but still points into mapped memory: the CPU's loop has a masked load from it,
  /// which is very slow at a null pointer.
  const float* values;

  BiasOrZero(const Pass& pass, const Parameter& bias, int64_t first_col = 0)
      : present(bias.value.data() == nullptr ? 0 : 1),
        values(present != 0
                   ? bias.value.data() + first_col
                   : static_cast<const float*>(pass.inputs.empty() ? pass.output.data() : pass.inputs[0].data())) {}
  explicit BiasOrZero(const Pass& pass, int64_t first_col = 0)
      : BiasOrZero(pass, pass.parameters.empty() ? Parameter{} : pass.parameters.back(), first_col) {}
  SENONE_HOST_DEVICE BiasOrZero Open(Place /*place*/) const { return *this; }
  SENONE_HOST_DEVICE float Get(int64_t col) const { return present != 0 ? values[col] : 0; }
};

/// Where each column's gradient goes, or null if it is not wanted.
struct GradientCells : ComputedOperand {
  float* values = nullptr;

  GradientCells() = default;
  explicit GradientCells(const Parameter& parameter, int64_t first_col = 0)
      : values(parameter.gradient.data() == nullptr ? nullptr : parameter.gradient.data() + first_col) {}
  static GradientCells OfBias(const Pass& pass, int64_t first_col = 0) {
    return pass.parameters.empty() ? GradientCells() : GradientCells(pass.parameters.back(), first_col);
  }
  SENONE_HOST_DEVICE GradientCells Open(Place /*place*/) const { return *this; }
  SENONE_HOST_DEVICE float* Get(int64_t col) const { return values == nullptr ? nullptr : values + col; }
};

struct StoreGradientsOp {
  SENONE_HOST_DEVICE void operator()(float total, float* cell) const {
    if (cell != nullptr) *cell = total;
  }
  SENONE_HOST_DEVICE void operator()(const Sums<float, 2>& totals, float* first, float* second) const {
    (*this)(totals[0], first);
    (*this)(totals[1], second);
  }
};

/// A sum's totals go to the gradients of parameters, one for each total.
template <class... Targets>
auto IntoGradients(const Targets&... targets) {
  return Then(StoreGradientsOp{}, GradientCells(targets)...);
}

}  // namespace senone
