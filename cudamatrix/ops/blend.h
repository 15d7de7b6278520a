#pragma once

#include "cudamatrix/launch/sums.h"
#include "cudamatrix/ops/arguments.h"

namespace senone::detail {

/// beta times a vector, which is not read if beta is 0.
template <class Real>
struct ScaledOldValues : ComputedOperand {
  const Real* values;
  Real beta;
  SENONE_HOST_DEVICE ScaledOldValues Open(Place /*place*/) const { return *this; }
  SENONE_HOST_DEVICE Real Get(int64_t col) const { return beta == 0 ? 0 : beta * values[col]; }
};

template <class Real>
struct BlendOp {
  Real alpha;
  SENONE_HOST_DEVICE void operator()(Real total, Real& y, Real scaled_old) const { y = alpha * total + scaled_old; }
};

/// Calls `sum(finish)` with the finish that makes the vector y = alpha totals + beta y, for totals that come from
/// `summed`.
template <class Real, class Summing>
void BlendSumsInto(double alpha, ConstTensorView summed, double beta, MatrixView<Real> y, const Summing& sum) {
  const DenseVector<Real> dense(y, summed, beta != 0);
  if (dense.size() == 0) return;
  sum(Then(BlendOp<Real>{static_cast<Real>(alpha)}, Out(dense),
           ScaledOldValues<Real>{{}, dense.data(), static_cast<Real>(beta)}));
  dense.WriteBack();
}

}  // namespace senone::detail
