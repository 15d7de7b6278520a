#include "nnet/components/time-delay.h"

#include <cmath>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/ops/products.h"
#include "cudamatrix/ops/vector-ops.h"

// Each product runs over the whole batch, straight across the gaps between utterances. The gaps are zero and at least
// as wide as the context, so no utterance sees another, and no frames are ever copied side by side.

namespace senone {
namespace {

/// The output rows for which every tap is inside the input matrix. The batch's margins put all real rows among them.
class Windows {
 public:
  Windows(const TimeContext& context, int64_t input_rows)
      : context_(context),
        first_(CeilDiv(context.FramesBefore(), context.subsample)),
        count_(CeilDiv(input_rows - context.FramesAfter(), context.subsample) - first_) {}

  template <class View>
  View Outputs(const View& output) const {
    return output.RowRange(first_, count_);
  }

  /// For each window, `taps` neighbouring frames from `tap` on, as one row.
  template <class View>
  View Inputs(const View& input, int tap, int taps) const {
    const int64_t first = first_ * context_.subsample + int64_t{tap - context_.left} * context_.dilation;
    return input.RowRange(first, count_, context_.subsample).Widened(taps * input.cols());
  }

 private:
  TimeContext context_;
  int64_t first_;
  int64_t count_;
};

}  // namespace

std::vector<ParameterSpec> TimeDelay::ParameterSpecs() const {
  const int64_t fan_in = context_.width * input_dim_;
  return {{.name = "weight",
           .rows = output_dim_,
           .cols = fan_in,
           .spread = 1 / std::sqrt(static_cast<float>(fan_in)),
           .semi_orthogonal = semi_orthogonal_}};
}

int TimeDelay::TapsPerProduct(ConstTensorView frames) const {
  const bool taps_adjoin = context_.dilation == 1 && frames.stride() == frames.cols();
  const bool rows_overlap = context_.width > context_.subsample;
  return taps_adjoin && (!rows_overlap || frames.device()->properties().multiplies_overlapping_rows) ? context_.width
                                                                                                     : 1;
}

void TimeDelay::Forward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  const Windows windows(context_, x.rows());
  const int taps = TapsPerProduct(x);
  for (int tap = 0; tap < context_.width; tap += taps) {
    AddMatMat(1, windows.Inputs(x, tap, taps), kNoTrans,
              pass.parameters[0].rounded.ColRange(tap * input_dim_, taps * input_dim_), kTrans, tap == 0 ? 0 : 1,
              windows.Outputs(pass.output), "AddMatMat.forward");
  }
}

void TimeDelay::Backward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  const Windows windows(context_, x.rows());
  const int taps = TapsPerProduct(x);
  for (int tap = 0; tap < context_.width; tap += taps) {
    AddMatMat(1, windows.Outputs(pass.output_gradient), kTrans, windows.Inputs(x, tap, taps), kNoTrans, 0,
              pass.parameters[0].gradient.ColRange(tap * input_dim_, taps * input_dim_), "AddMatMat.weight-gradient");
  }
  if (pass.input_gradients[0].data() == nullptr) return;
  context_.subsample == 1 ? GatherInputGradient(pass) : ScatterInputGradient(pass);
}

// The input gradient is itself a time-delay layer over the output gradient, with the taps in reverse.
void TimeDelay::GatherInputGradient(const Pass& pass) const {
  const ConstTensorView dy = pass.output_gradient;
  TimeContext reversed = context_;
  reversed.left = context_.width - 1 - context_.left;
  const Windows windows(reversed, dy.rows());
  const auto multiply = [&](int tap, int taps, ConstTensorView weight) {
    AddMatMat(1, windows.Inputs(dy, tap, taps), kNoTrans, weight, kNoTrans, tap == 0 && !pass.accumulate ? 0 : 1,
              windows.Outputs(pass.input_gradients[0]), "AddMatMat.input-gradient");
  };
  const auto reversed_weight = [&](int tap) {
    return pass.parameters[0].rounded.ColRange((context_.width - 1 - tap) * input_dim_, input_dim_);
  };

  if (TapsPerProduct(dy) == 1) {
    for (int tap = 0; tap < context_.width; ++tap) multiply(tap, 1, reversed_weight(tap));
    return;
  }
  // One product needs the taps' weights stacked. Copying them costs far less than another pass over the gradient.
  Device& device = *dy.device();
  const int64_t rows = context_.width * output_dim_;
  const int64_t stride = AlignedStride(input_dim_);
  const TensorView stacked(device, dy.type(), device.Workspace(rows * stride * SizeOf(dy.type())), rows, input_dim_,
                           stride);
  for (int tap = 0; tap < context_.width; ++tap)
    Convert(reversed_weight(tap), stacked.RowRange(tap * output_dim_, output_dim_));
  multiply(0, context_.width, stacked);
}

// With subsampling, each tap reaches only some of the input rows.
void TimeDelay::ScatterInputGradient(const Pass& pass) const {
  const TensorView dx = pass.input_gradients[0];
  const Windows windows(context_, dx.rows());
  if (!pass.accumulate) SetZero(dx);
  for (int tap = 0; tap < context_.width; ++tap) {
    AddMatMat(1, windows.Outputs(pass.output_gradient), kNoTrans,
              pass.parameters[0].rounded.ColRange(tap * input_dim_, input_dim_), kNoTrans, 1,
              windows.Inputs(dx, tap, 1), "AddMatMat.input-gradient");
  }
}

}  // namespace senone
