#include "nnet/losses/frame-objective.h"

#include <algorithm>
#include <bit>
#include <string>

#include "cudamatrix/launch/team.h"
#include "nnet/components/log-normalizer.h"

// On the device, the targets are each row's place among the words, or -1, and then the words of the frames.

namespace senone {
namespace {

using Block = FrameObjective::Block;

/// In the scratch memory, each has a value for each row. After them comes a value for each of the targets' words.
enum RowFigure : uint8_t { kLoss, kEntropy, kCorrect, kWeight, kRowFigures };

constexpr float kLeastProbability = 1e-20F;

/// A frame's words: its weight, its number of targets, and a column and a value for each.
struct FrameWords {
  const int32_t* words;

  SENONE_HOST_DEVICE float Weight() const { return std::bit_cast<float>(words[0]); }
  SENONE_HOST_DEVICE int Count() const { return words[1]; }
  SENONE_HOST_DEVICE int Column(int i) const { return words[2 + 2 * i]; }
  SENONE_HOST_DEVICE float Value(int i) const { return std::bit_cast<float>(words[3 + 2 * i]); }
  SENONE_HOST_DEVICE int Size() const { return 2 + 2 * Count(); }
  SENONE_HOST_DEVICE bool IsIn(int i, Block block) const {
    return Column(i) >= block.first && Column(i) < block.first + block.dim;
  }
};

/// The greatest of some values, and the first column that has it.
struct Greatest {
  float value = -kInfinity;
  int column = -1;

  SENONE_HOST_DEVICE void Offer(float other, int other_column) {
    if (other > value || (other == value && other_column < column)) *this = {other, other_column};
  }
};

/// Of a frame's targets in some columns.
struct TargetSummary {
  SENONE_HOST_DEVICE TargetSummary(FrameWords frame, Block block) {
    for (int i = 0; i < frame.Count(); ++i) {
      if (!frame.IsIn(i, block)) continue;
      sum += frame.Value(i);
      greatest.Offer(frame.Value(i), frame.Column(i));
    }
  }

  float sum = 0;
  Greatest greatest;
};

template <class T>
struct TaskProgram {
  bool cross_entropy;
  bool skips_frames_without_target;
  float task_weight;
  Block columns;
  const Block* blocks;
  int block_count;
  MatrixRows<const T> outputs;
  MatrixRows<T> gradient;
  const int32_t* targets;
  float* scratch;
  int64_t rows;

  /// Before the frame's weight.
  struct RowSums {
    float loss = 0;
    float entropy = 0;
    Greatest output;
  };

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    RowSums sums;
    float weight = 0;
    bool correct = false;
    if (targets[row] >= 0) {
      const FrameWords frame{targets + targets[row]};
      const TargetSummary summary(frame, columns);
      const bool skipped = skips_frames_without_target && summary.greatest.column < 0;
      weight = skipped ? 0 : frame.Weight() * (cross_entropy ? summary.sum : 1);
      for (int i = 0; i < block_count; ++i) AddBlock(team, row, blocks[i], task_weight * weight, sums);
      correct = sums.output.column == summary.greatest.column;
    } else if (gradient.data != nullptr) {
      team.Map(columns.dim, [](int) { return 0.0F; }, gradient[row] + columns.first);
    }
    if (!team.IsLeader()) return;
    scratch[kLoss * rows + row] = weight * sums.loss;
    scratch[kEntropy * rows + row] = weight * sums.entropy;
    scratch[kCorrect * rows + row] = correct ? weight : 0;
    scratch[kWeight * rows + row] = weight;
  }

  /// Only the leader's loss and entropy are whole.
  template <class Team>
  SENONE_HOST_DEVICE void AddBlock(const Team& team, int64_t row, Block block, float scale, RowSums& sums) const {
    const FrameWords frame{targets + targets[row]};
    const T* values = outputs[row] + block.first;
    const bool softmax = block.softmax;
    const LogNormalizer normalizer = softmax ? LogNormalizer::Of(team, values, block.dim) : LogNormalizer{};
    const auto output = [=](float x) { return softmax ? normalizer.Softmax(x) : x; };
    if (cross_entropy) {
      const float top = softmax ? normalizer.largest : team.Max(block.dim, [](int, float x) { return x; }, values);
      const float negated =
          team.Max(block.dim, [=](int col, float x) { return x == top ? -static_cast<float>(col) : -0x1p30F; }, values);
      sums.output.Offer(output(top), block.first - static_cast<int>(negated));
    } else {
      sums.loss += team.Sum(block.dim, [](int, float x) { return x * x; }, values) / 2;
    }

    // The gradient may take the outputs' place, so its values at the targets are put aside first.
    float* aside = scratch + kRowFigures * rows + targets[row];
    if (softmax && !(TargetSummary(frame, block).sum > 0)) scale = 0;
    for (int i = 0; team.IsLeader() && i < frame.Count(); ++i) {
      if (!frame.IsIn(i, block)) continue;
      const float y = output(static_cast<float>(outputs[row][frame.Column(i)]));
      const float t = frame.Value(i);
      aside[i] = scale * (y - t);
      sums.loss += cross_entropy ? -t * Log(y + kLeastProbability) : t * (t / 2 - y);
      if (cross_entropy) sums.entropy -= t * Log(t + kLeastProbability);
    }
    if (gradient.data == nullptr) return;
    team.Sync();
    T* block_gradient = gradient[row] + block.first;
    if (softmax) {
      team.Map(block.dim, [=](int, float x) { return scale * normalizer.Softmax(x); }, block_gradient, values);
    } else {
      team.Map(block.dim, [=](int, float x) { return scale * x; }, block_gradient, values);
    }
    team.Sync();
    team.ForEach(frame.Count(), [&](int i) {
      if (frame.IsIn(i, block)) gradient[row][frame.Column(i)] = static_cast<T>(aside[i]);
    });
  }
};

struct TaskTotalsProgram {
  const float* scratch;
  int rows;
  float task_weight;
  FrameObjective::TaskTotals* task;
  /// Null but for one of the tasks.
  const int32_t* label_count;
  LossTotals* all;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t figure) const {
    const float sum = team.Sum(rows, [](int, float value) { return value; }, scratch + figure * rows);
    if (!team.IsLeader()) return;
    if (figure == kLoss) {
      task->loss += sum;
      all->loss += task_weight * sum;
      if (label_count != nullptr) all->labels += *label_count;
    }
    if (figure == kEntropy) task->target_entropy += sum;
    if (figure == kCorrect) task->correct += sum;
    if (figure == kWeight) task->frames += sum;
  }
};

}  // namespace

FrameObjective::FrameObjective(Device& device, std::vector<Task> tasks)
    : tasks_(std::move(tasks)), totals_(device, std::ssize(tasks_)) {
  for (const Task& task : tasks_) blocks_.emplace_back(device, std::span(task.blocks));
}

void FrameObjective::AppendFrame(float weight, std::span<const Target> targets, std::vector<int32_t>& labels) {
  labels.push_back(std::bit_cast<int32_t>(weight));
  labels.push_back(static_cast<int32_t>(targets.size()));
  for (const Target& target : targets) {
    labels.push_back(target.column);
    labels.push_back(std::bit_cast<int32_t>(target.value));
  }
}

int64_t FrameObjective::ScratchSize(const LossShape& shape) const {
  return kRowFigures * shape.rows + TargetSize(shape);
}

void FrameObjective::EncodeTargets(const LossShape& shape, std::span<const Labels> labels,
                                   std::span<const RowSpan> rows, int32_t* targets) const {
  std::fill_n(targets, shape.rows, -1);
  int32_t* next = targets + shape.rows;
  for (size_t i = 0; i < labels.size(); ++i) {
    const int32_t* end = std::ranges::copy(labels[i].subspan(1), next).out;
    int32_t row = rows[i].begin;
    for (; row < rows[i].end && next < end; next += FrameWords{next}.Size())
      targets[row++] = static_cast<int32_t>(next - targets);
    if (row != rows[i].end || next != end)
      throw Error("an utterance's " + std::to_string(rows[i].size()) + " output frames do not match its targets");
  }
}

void FrameObjective::Compute(const LossPass& pass) const {
  const int64_t rows = pass.shape.rows;
  for (size_t i = 0; i < tasks_.size(); ++i) {
    const Task& task = tasks_[i];
    const int32_t first = task.blocks.front().first;
    const Block columns{first, task.blocks.back().first + task.blocks.back().dim - first, false};
    WithStorage(pass.logits.type(), [&]<class T>() {
      ForEachRow("FrameObjective", pass.logits.ColRange(first, columns.dim), {.passes = 2, .flops = 10},
                 TaskProgram<T>{task.kind == Kind::kCrossEntropy, task.skips_frames_without_target, task.weight,
                                columns, blocks_[i].data(), static_cast<int>(task.blocks.size()), pass.logits.As<T>(),
                                pass.gradient.As<T>(), pass.targets, pass.scratch, rows});
    });
    RunTeams(*pass.logits.device(), {"Loss.totals"}, {kRowFigures, rows / 8, rows},
             TaskTotalsProgram{pass.scratch, static_cast<int>(rows), task.weight, totals_.data() + i,
                               i == 0 ? pass.label_count : nullptr, pass.totals});
  }
}

}  // namespace senone
