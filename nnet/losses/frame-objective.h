#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "nnet/losses/loss.h"

namespace senone {

/// The losses of Kaldi's nnet1: cross-entropy or squared error on ranges of columns, with sparse targets and a weight
/// for each frame. Unlike the other losses' gradients, these are sums over the frames.
class FrameObjective final : public Loss {
 public:
  enum class Kind : uint8_t { kCrossEntropy, kSquaredError };

  struct Block {
    int32_t first;
    int32_t dim;
    /// Whether its values are scores, to which the loss applies a softmax. Such a block learns only from frames with a
    /// target in it. Any other block's gradient is its values less the targets, whatever the loss.
    bool softmax;
  };

  struct Task {
    Kind kind;
    /// Neighbours, in rising order.
    std::vector<Block> blocks;
    float weight = 1;
    /// Else a frame with no target among its columns has targets of zero.
    bool skips_frames_without_target = false;
  };

  /// Sums over frames, each times its weight. In cross-entropy, a frame's weight is multiplied by its targets' sum.
  struct TaskTotals {
    double loss = 0;
    double target_entropy = 0;
    double correct = 0;
    double frames = 0;
  };

  struct Target {
    int32_t column;
    float value;
  };

  /// The tasks' columns together are the network's output.
  FrameObjective(Device& device, std::vector<Task> tasks);

  /// An utterance's labels are the number of frames that it counts as, and then each frame as this adds it. No column
  /// may come twice.
  static void AppendFrame(float weight, std::span<const Target> targets, std::vector<int32_t>& labels);

  const std::vector<Task>& tasks() const { return tasks_; }
  /// Of all batches so far. It waits for them.
  std::vector<TaskTotals> Totals() const { return CopyToHost(totals_); }

  bool ReplacesSoftmax() const override { return false; }
  int32_t CountLabels(Labels labels, int64_t /*classes*/) const override { return labels.front(); }
  int64_t TargetSize(const LossShape& shape) const override { return shape.rows + shape.utterances * shape.labels; }
  int64_t ScratchSize(const LossShape& shape) const override;
  void EncodeTargets(const LossShape& shape, std::span<const Labels> labels, std::span<const RowSpan> rows,
                     int32_t* targets) const override;
  void Compute(const LossPass& pass) const override;

 private:
  std::vector<Task> tasks_;
  std::vector<CuVector<Block>> blocks_;
  CuVector<TaskTotals> totals_;
};

}  // namespace senone
