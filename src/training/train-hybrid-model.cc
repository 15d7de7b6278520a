#include "src/training/train-hybrid-model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "nnet/losses/cross-entropy.h"
#include "nnet/output-timing.h"
#include "src/training/frame-targets.h"
#include "src/training/train-frame-model.h"

namespace senone {
namespace {

/// Kaldi's: lengths must differ by less.
constexpr int64_t kLengthTolerance = 5;

std::vector<const Corpus*> CorporaOf(const TrainingData& data) {
  std::vector corpora{&data.training.corpus};
  if (data.given_validation) corpora.push_back(&data.given_validation->corpus);
  return corpora;
}

class HybridTask final : public FrameTask {
 public:
  explicit HybridTask(const TrainingData& data)
      : data_(data), targets_(data.request.targets.value(), data.request.classes, CorporaOf(data), data.request.out) {}

  const Loss& loss() const override { return loss_; }

  std::optional<std::string> FindFlaw(const Utterance& utterance) const override {
    if (targets_.Has(utterance.key)) return std::nullopt;
    return "it has no targets in " + targets_.Name();
  }

  /// A little speech for adaptation may never reach the last of the initial model's classes.
  void ChooseClasses(const NetworkFile& /*file*/, Head& head) override {
    const auto* earlier = data_.initial ? std::get_if<ClassCounts>(&data_.initial->outputs) : nullptr;
    head.kept = earlier != nullptr && targets_.Classes() <= std::ssize(*earlier) &&
                data_.request.classes.value_or(earlier->size()) == std::ssize(*earlier);
    counts_ = head.kept ? *earlier : ClassCounts(targets_.Classes());
  }

  ModelOutputs Outputs() const override { return counts_; }

  /// Cuts the example to its labels' length, and gives it one for each output frame.
  std::optional<std::string> Label(const Network& network, const Utterance& utterance, Example& example,
                                   std::vector<int32_t>& kept) const override {
    const std::vector<int32_t> labels = targets_.Read(utterance.key);
    const int64_t surplus = example.AsRecorded().frames - std::ssize(labels);
    if (std::abs(surplus) >= kLengthTolerance)
      return fmt::format("it has {} frames of features but {} targets", example.AsRecorded().frames, labels.size());
    const int64_t frames = std::min(example.AsRecorded().frames, std::ssize(labels));
    const int64_t output_frames = network.OutputFrames(frames);
    if (output_frames == 0) return fmt::format("its {} frames are too few for the network", frames);

    // Our filterbank mirrors the edges, so it has a frame more at each end than Kaldi's has by default.
    example.cut_before = !data_.front_end.stored_dim && surplus > 0 ? 1 : 0;
    example.cut = example.frames - frames;
    const OutputTiming timing(network, frames);
    for (int64_t frame = 0; frame < output_frames; ++frame) kept.push_back(labels[timing.InputFrameOf(frame)]);
    return std::nullopt;
  }

  /// The frames that a kept head has learnt from count too.
  ClassCounts CountFrames(const Network& /*network*/, const Examples& examples) override {
    for (const Example& example : examples.all) {
      for (const int32_t label : data_.store.labels.Read(example.labels)) ++counts_[label];
    }
    return counts_;
  }

  std::pair<std::string, std::string> DescribeClasses() const override {
    return {"classes",
            fmt::format("{}, of which {} have no training frame", counts_.size(), std::ranges::count(counts_, 0))};
  }

  Errors CountErrors(const Utterance& /*utterance*/, const Example& example,
                     std::span<const int32_t> path) const override {
    const std::vector<int32_t> labels = data_.store.labels.Read(example.labels);
    return {std::inner_product(path.begin(), path.end(), labels.begin(), int64_t{0}, std::plus(), std::not_equal_to()),
            std::ssize(path)};
  }

  UtteranceResult Show(const Utterance& utterance, const Example& example,
                       std::span<const int32_t> path) const override {
    const auto [wrong, total] = CountErrors(utterance, example, path);
    return {std::string(utterance.key), fmt::format("{} of {} frames are wrong", wrong, total)};
  }

  ValidationFigures Measure(double error_percent) const override { return {{}, "accuracy", 100 - error_percent}; }

 private:
  const TrainingData& data_;
  FrameTargets targets_;
  CrossEntropy loss_;
  ClassCounts counts_;
};

}  // namespace

void TrainHybridModel(TrainingRun& run) {
  HybridTask task(run.data);
  TrainFrameModel(task, run);
}

}  // namespace senone
