#pragma once

#include <algorithm>
#include <cstdint>

#include "nnet/network.h"

namespace senone {

/// Where an utterance's output frames lie among its input frames, in a network that may subsample or drop edges.
class OutputTiming {
 public:
  OutputTiming(const Network& network, int64_t input_frames)
      : rows_(network.Spans({0, static_cast<int32_t>(input_frames)}, 0)[network.output().framing]),
        period_(network.framings()[network.output().framing].period) {}

  int64_t InputFrameOf(int64_t output_frame) const { return (rows_.begin + output_frame) * period_; }
  /// The nearest, and the earlier of two. There must be one.
  int64_t OutputFrameOf(int64_t input_frame) const {
    return std::clamp<int64_t>((input_frame + (period_ - 1) / 2) / period_ - rows_.begin, 0, rows_.size() - 1);
  }

 private:
  RowSpan rows_;
  int64_t period_;
};

}  // namespace senone
