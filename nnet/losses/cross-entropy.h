#pragma once

#include "nnet/losses/loss.h"

namespace senone {

/// Softmax and cross-entropy, with one label for each output frame.
class CrossEntropy final : public Loss {
 public:
  int64_t TargetSize(const LossShape& shape) const override { return shape.rows; }
  int64_t ScratchSize(const LossShape& shape) const override { return shape.rows; }
  void EncodeTargets(const LossShape& shape, std::span<const Labels> labels, std::span<const RowSpan> rows,
                     int32_t* targets) const override;
  void Compute(const LossPass& pass) const override;
};

}  // namespace senone
