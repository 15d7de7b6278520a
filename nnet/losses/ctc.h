#pragma once

#include "nnet/losses/loss.h"

namespace senone {

/// Softmax and connectionist temporal classification. Class 0 is the blank. A transcript may be empty.
class Ctc final : public Loss {
 public:
  static constexpr int32_t kBlank = 0;

  /// One frame for each label, and a blank between equal neighbours.
  static int64_t FramesNeeded(Labels labels);

  int64_t TargetSize(const LossShape& shape) const override;
  int64_t ScratchSize(const LossShape& shape) const override;
  void EncodeTargets(const LossShape& shape, std::span<const Labels> labels, std::span<const RowSpan> rows,
                     int32_t* targets) const override;
  void Compute(const LossPass& pass) const override;
};

}  // namespace senone
