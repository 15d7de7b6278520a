#pragma once

#include "nnet/losses/loss.h"

namespace senone {

/// Softmax and cross-entropy, with one label for each output frame.
class CrossEntropy : public Loss {
 public:
  int64_t TargetSize(const LossShape& shape) const override { return shape.rows; }
  int64_t ScratchSize(const LossShape& shape) const override { return shape.rows; }
  void EncodeTargets(const LossShape& shape, std::span<const Labels> labels, std::span<const RowSpan> rows,
                     int32_t* targets) const override;
  void Compute(const LossPass& pass) const override;
};

struct AngularMarginOptions {
  float scale = 30;
  /// In radians.
  float margin = 0.2F;
  /// The margin rises in a line from zero over these steps.
  int64_t warmup_steps = 0;
};

/// Additive angular margin: cross-entropy on scaled cosines, after the margin is added to the angle of the true class.
class AngularMargin final : public CrossEntropy {
 public:
  explicit AngularMargin(const AngularMarginOptions& options) : options_(options) {}
  void Compute(const LossPass& pass) const override;

 private:
  AngularMarginOptions options_;
};

}  // namespace senone
