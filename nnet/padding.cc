#include "nnet/padding.h"

#include "cudamatrix/launch/map.h"

namespace senone {
namespace {

struct NothingOp {
  static constexpr int kFlops = 0;
  SENONE_HOST_DEVICE void operator()(float /*x*/) const {}
};

}  // namespace

void ClearPadding(const Frames& frames, TensorView x) {
  Map("ClearPadding", frames.Masked(x), NothingOp{}, PaddingOf(x));
}

void CopyWithoutPadding(const Frames& frames, MatrixView<const float> x, TensorView y) {
  Map("CopyWithoutPadding", frames.Masked(y), AssignOp{}, Out(y), In(x));
}

}  // namespace senone
