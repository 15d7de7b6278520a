#pragma once

#include "cudamatrix/scalar-math.h"
#include "nnet/component.h"

namespace senone {

/// The output rows for which every tap is inside the input matrix. The batch's margins put all real rows among them.
class TapWindows {
 public:
  TapWindows(const TimeContext& context, int64_t input_rows)
      : context_(context),
        first_(CeilDiv(context.FramesBefore(), context.subsample)),
        count_(CeilDiv(input_rows - context.FramesAfter(), context.subsample) - first_) {}

  int64_t first() const { return first_; }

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

}  // namespace senone
