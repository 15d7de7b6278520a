#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nnet/losses/frame-objective.h"
#include "src/nnet1/translation.h"

namespace senone {

/// What --objective-function means for a model.
struct Nnet1Objective {
  /// `text` is "xent", "mse", or such as "multitask,xent,2456,1.0,mse,440,0.001".
  Nnet1Objective(std::string_view text, const Nnet1Model& model);

  /// The model's final softmaxes that the loss applies itself.
  std::vector<ColumnRange> SoftmaxesInLoss() const;

  /// Each task's loss per frame, times its weight, added up.
  double AverageLoss(std::span<const FrameObjective::TaskTotals> totals) const;
  /// In the words that Kaldi's scripts parse. `progress` holds the average losses of stretches of the run.
  std::string Report(std::span<const FrameObjective::TaskTotals> totals, std::span<const double> progress) const;
  const char* Name() const;

  bool multitask;
  std::vector<FrameObjective::Task> tasks;
};

/// The start of the log's line for the latest stretch of a run. `name` is such as "Xent".
std::string DescribeProgress(int64_t recent_frames, int64_t frames, double loss, std::string_view name);

}  // namespace senone
