#pragma once

#include <cstdint>
#include <span>

#include "nnet/component.h"

namespace senone {

using Labels = std::span<const int32_t>;

/// The sizes that a loss's buffers depend on. A batch may use less of each.
struct LossShape {
  int64_t rows;
  int64_t utterances;
  /// For one utterance.
  int64_t labels;
  int64_t classes;
};

/// Running sums, which live on the device.
struct LossTotals {
  double loss = 0;
  double labels = 0;

  double PerLabel() const { return loss / labels; }
  LossTotals operator-(const LossTotals& earlier) const { return {loss - earlier.loss, labels - earlier.labels}; }
};

struct LossPass {
  LossShape shape;
  Frames frames;
  ConstTensorView logits;
  /// Null if it is not wanted. It may be the memory of the logits. Its padding is set to zero.
  TensorView gradient;
  /// The batch's number of labels, and at least 1.
  const int32_t* label_count;
  const int32_t* targets;
  float* scratch;
  const TrainingClock* clock;
  LossTotals* totals;
};

/// A loss on scores before the softmax. Its gradient is that of the batch's loss per label.
class Loss {
 public:
  virtual ~Loss() = default;

  /// Whether it takes the place of a softmax at the network's end.
  virtual bool ReplacesSoftmax() const { return true; }
  /// Of one utterance. Throws if one is not a class.
  virtual int32_t CountLabels(Labels labels, int64_t classes) const;
  virtual int64_t TargetSize(const LossShape& shape) const = 0;
  virtual int64_t ScratchSize(const LossShape& shape) const = 0;
  /// On the host, packs each utterance's labels, which are known to be classes, for Compute. Throws if they do not
  /// fit the utterance's rows.
  virtual void EncodeTargets(const LossShape& shape, std::span<const Labels> labels, std::span<const RowSpan> rows,
                             int32_t* targets) const = 0;
  /// Adds to the totals and sets the gradient.
  virtual void Compute(const LossPass& pass) const = 0;

 protected:
  static void AddToTotals(const LossPass& pass, const float* losses, int64_t count);
};

}  // namespace senone
