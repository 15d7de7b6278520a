#include "src/nnet1/training/epoch.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "src/io/kaldi-log.h"
#include "src/nnet1/model-file.h"

namespace senone {
namespace {

Nnet1Model ReadTrainable(const std::string& name) {
  Nnet1Model model = ReadNnet1(name);
  if (model.layers.empty()) throw Error(fmt::format("{}: the model has no components", name));
  return model;
}

Trainer::Update MakeUpdate(const EpochRequest& request, Nnet1OnDevice& model) {
  if (!request.Trains()) return {};
  const auto sgd = std::make_shared<KaldiSgd>(model.parameters, model.translation.rules(), request.sgd);
  return {[=](const Engine& engine) { sgd->Update(engine.LabelCount()); },
          [=](const Engine& engine, size_t index, const PendingProduct& gradient) {
            sgd->UpdateEarly(index, gradient, engine.LabelCount());
          }};
}

uint32_t SeedFromWeights(const Nnet1Model& model) {
  uint32_t seed = 0;
  for (const Nnet1Layer& layer : model.layers) {
    for (const HostMatrix<float>& array : layer.arrays) seed += std::bit_cast<uint32_t>(array.values.at(0));
    for (const Nnet1Model& branch : layer.branches) seed += SeedFromWeights(branch);
  }
  return seed;
}

}  // namespace

TableEpoch::TableEpoch(const EpochRequest& request, const Batching& batching, Device& device, ElementType precision)
    : request_(request),
      model_(ReadTrainable(request.model_in)),
      objective_(request.objective, model_),
      source_(request.tables, request.feature_transform.empty() ? Nnet1Model{} : ReadNnet1(request.feature_transform),
              model_.InputDim(), model_.OutputDim(), device, batching.groups),
      on_device_(model_, {.without_softmax = objective_.SoftmaxesInLoss()}, device, precision),
      loss_(device, objective_.tasks),
      trainer_(on_device_.network(), on_device_.parameters, loss_,
               {.training = request.Trains(), .streams = batching.streams}, MakeUpdate(request, on_device_)),
      reported_totals_(objective_.tasks.size()) {
  on_device_.parameters.SeedDropout(Seed());
  for (int i = device.properties().is_gpu ? 32 : 1; i > 0; --i)
    batches_.emplace_back(on_device_.network(), &loss_, device);
  KaldiLog(fmt::format("{} STARTED", Mode()));
}

uint32_t TableEpoch::Seed() const { return SeedFromWeights(model_); }

void TableEpoch::Load(std::span<const int64_t> frames, std::span<const std::vector<int32_t>> labels) {
  Batch& batch = batches_[steps_ % batches_.size()];
  batch.Arrange(frames, std::vector<Labels>(labels.begin(), labels.end()));
  features_ = trainer_.LoadWithoutFeatures(batch);
  frames_ += std::reduce(frames.begin(), frames.end());
}

MatrixView<float> TableEpoch::Features(size_t sequence) const {
  const RowSpan rows = batches_[steps_ % batches_.size()].InputRows(sequence);
  return features_.RowRange(rows.begin, rows.size());
}

void TableEpoch::Step() {
  constexpr int64_t kStepsPerCheck = 256;
  trainer_.Step();
  if (++steps_ % kStepsPerCheck == 0 && !std::isfinite(trainer_.EarlierTotals().loss)) FiniteTotals();
  if (request_.loss_report_frames > 0 && frames_ - reported_frames_ > request_.loss_report_frames) ReportProgress();
}

std::vector<FrameObjective::TaskTotals> TableEpoch::FiniteTotals() const {
  std::vector<FrameObjective::TaskTotals> totals = loss_.Totals();
  for (const FrameObjective::TaskTotals& task : totals) {
    if (std::isfinite(task.loss)) continue;
    throw Error(fmt::format("the loss is {} within {} frames{}", task.loss, frames_,
                            request_.Trains() ? "; try a lower --learn-rate" : ""));
  }
  return totals;
}

void TableEpoch::ReportProgress() {
  std::vector<FrameObjective::TaskTotals> recent = FiniteTotals();
  for (size_t i = 0; i < recent.size(); ++i) {
    const FrameObjective::TaskTotals earlier = std::exchange(reported_totals_[i], recent[i]);
    recent[i].loss -= earlier.loss;
    recent[i].target_entropy -= earlier.target_entropy;
    recent[i].frames -= earlier.frames;
  }
  progress_.push_back(objective_.AverageLoss(recent));
  KaldiLog(fmt::format("{}, fps={:.0f}, elapsed {:.3g}h",
                       DescribeProgress(frames_ - reported_frames_, frames_, progress_.back(), objective_.Name()),
                       static_cast<double>(frames_) / Seconds(), Seconds() / 3600));
  reported_frames_ = frames_;
}

void TableEpoch::Finish(std::string_view remark) {
  const std::vector<FrameObjective::TaskTotals> totals = FiniteTotals();
  const double seconds = Seconds();
  const UtteranceCounts& counts = source_.counts();
  const std::string done = fmt::format("Done {} files, {} with no tgt_mats, {} with other errors.", counts.done,
                                       counts.without_targets, counts.other_errors);
  if (std::ranges::none_of(totals, [](const auto& task) { return task.frames > 0; }))
    throw Error("no frame had both features and a target with some weight. " + done);
  if (request_.Trains()) {
    on_device_.translation.CopyToModel(on_device_.parameters, model_);
    WriteNnet1(model_, request_.model_out, request_.binary);
  }
  KaldiLog(fmt::format("{} [{}{}, {:g} min, processing {:g} frames per sec]", done, Mode(), remark, seconds / 60,
                       static_cast<double>(frames_) / seconds));
  KaldiLog(objective_.Report(totals, progress_));
}

}  // namespace senone
