#include "src/nnet1/training/objective.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

using Kind = FrameObjective::Kind;
using Task = FrameObjective::Task;
using TaskTotals = FrameObjective::TaskTotals;

/// Under squared error a softmax stays in the network, where it has its own derivative.
Task MakeTask(std::string_view name, ColumnRange columns, std::span<const ColumnRange> softmaxes) {
  if (name != "xent" && name != "mse")
    throw Error(fmt::format("--objective-function has '{}' where xent or mse should be", name));
  Task task{.kind = name == "xent" ? Kind::kCrossEntropy : Kind::kSquaredError, .blocks = {}};
  int64_t next = columns.first;
  const int64_t end = columns.first + columns.dim;
  const auto add_until = [&](int64_t stop, bool softmax) {
    if (stop > next) task.blocks.push_back({static_cast<int32_t>(next), static_cast<int32_t>(stop - next), softmax});
    next = stop;
  };
  for (const ColumnRange& range : softmaxes) {
    if (task.kind != Kind::kCrossEntropy || range.first < next || range.first + range.dim > end) continue;
    add_until(range.first, false);
    add_until(range.first + range.dim, true);
  }
  add_until(end, false);
  return task;
}

std::vector<Task> MakeTasks(std::string text, int64_t outputs, std::span<const ColumnRange> softmaxes) {
  std::ranges::replace_if(text, [](char letter) { return letter == ',' || letter == ':'; }, ' ');
  const std::vector<std::string_view> fields = SplitWords(text);
  std::vector<Task> tasks;
  int64_t first = 0;
  for (size_t i = 1; i < fields.size(); i += 3) {
    const bool whole = i + 2 < fields.size();
    const int32_t dim = whole ? ParseNumber<int32_t>(fields[i + 1]).value_or(0) : 0;
    const float weight = whole ? ParseNumber<float>(fields[i + 2]).value_or(-1) : -1;
    if (dim < 1 || !(weight >= 0 && std::isfinite(weight)))
      throw Error(fmt::format("--objective-function: task {} is not TYPE,COLUMNS,WEIGHT", tasks.size() + 1));
    Task& task = tasks.emplace_back(MakeTask(fields[i], {first, dim}, softmaxes));
    task.weight = weight;
    task.skips_frames_without_target = true;
    first += dim;
  }
  if (first != outputs)
    throw Error(fmt::format("--objective-function has {} columns in all but the model has {} outputs", first, outputs));
  return tasks;
}

/// A task that met no frame has no loss.
double PerFrame(double sum, const TaskTotals& totals) { return totals.frames > 0 ? sum / totals.frames : 0; }
double LossOf(const TaskTotals& totals) { return PerFrame(totals.loss - totals.target_entropy, totals); }

std::string ReportTask(const Task& task, const TaskTotals& totals, std::string_view progress) {
  if (task.kind == Kind::kCrossEntropy) {
    return fmt::format("AvgLoss: {:g} (Xent), [AvgXent: {:g}, AvgTargetEnt: {:g}]\n{}FRAME_ACCURACY >> {:g}% <<\n",
                       LossOf(totals), PerFrame(totals.loss, totals), PerFrame(totals.target_entropy, totals), progress,
                       100 * PerFrame(totals.correct, totals));
  }
  return fmt::format("AvgLoss: {:g} (Mse), [RMS {:g}, frames {:g}]\n{}", LossOf(totals),
                     std::sqrt(std::max(LossOf(totals), 0.0) / task.blocks.front().dim), totals.frames, progress);
}

}  // namespace

Nnet1Objective::Nnet1Objective(std::string_view text, const Nnet1Model& model)
    : multitask(text.starts_with("multitask")),
      tasks(multitask ? MakeTasks(std::string(text), model.OutputDim(), SoftmaxRanges(model))
                      : std::vector{MakeTask(text, {0, model.OutputDim()}, SoftmaxRanges(model))}) {}

std::vector<ColumnRange> Nnet1Objective::SoftmaxesInLoss() const {
  std::vector<ColumnRange> ranges;
  for (const Task& task : tasks) {
    for (const FrameObjective::Block& block : task.blocks) {
      if (block.softmax) ranges.push_back({block.first, block.dim});
    }
  }
  return ranges;
}

double Nnet1Objective::AverageLoss(std::span<const TaskTotals> totals) const {
  double sum = 0;
  for (size_t i = 0; i < tasks.size(); ++i) sum += tasks[i].weight * LossOf(totals[i]);
  return sum;
}

const char* Nnet1Objective::Name() const {
  if (multitask) return "MultiTaskLoss";
  return tasks.front().kind == Kind::kCrossEntropy ? "Xent" : "Mse";
}

std::string Nnet1Objective::Report(std::span<const TaskTotals> totals, std::span<const double> progress) const {
  std::string stretches = "progress: [";
  for (const double loss : progress) stretches += fmt::format("{:g} ", loss);
  stretches += "]\n";
  if (!multitask) return ReportTask(tasks.front(), totals.front(), stretches);
  std::string report = fmt::format("MultiTaskLoss, with {} parallel loss functions.\n{}", tasks.size(), stretches);
  std::string weights;
  std::string values;
  for (size_t i = 0; i < tasks.size(); ++i) {
    report += fmt::format("Loss {}, {}\n", i + 1, ReportTask(tasks[i], totals[i], ""));
    weights += fmt::format("{:g} ", tasks[i].weight);
    values += fmt::format("{:g} ", LossOf(totals[i]));
  }
  return report + fmt::format("Loss (OVERALL), AvgLoss: {:g} (MultiTaskLoss), weights {}, values {}\n",
                              AverageLoss(totals), weights, values);
}

std::string DescribeProgress(int64_t recent_frames, int64_t frames, double loss, std::string_view name) {
  constexpr int64_t kFramesPerHour = 360000;
  return fmt::format("ProgressLoss[last {}h of {}h]: {:g} ({})", recent_frames / kFramesPerHour,
                     frames / kFramesPerHour, loss, name);
}

}  // namespace senone
