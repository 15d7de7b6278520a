#include "src/nnet1/rbm/train-rbm.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/nnet1/conversions.h"
#include "src/nnet1/layer-types.h"
#include "src/nnet1/model-file.h"
#include "src/nnet1/rbm/contrastive-divergence.h"
#include "src/nnet1/training/objective.h"
#include "src/nnet1/training/utterance-source.h"

namespace senone {
namespace {

/// The steps of a run, with their schedule and their log.
class RbmRun {
 public:
  RbmRun(const RbmRequest& request, const Nnet1Layer& rbm, Device& device, ElementType precision)
      : request_(request), device_(device), dim_(rbm.input_dim), rbm_(rbm, device, precision, request.shuffler.seed) {
    SetMomentum(request.schedule.first_momentum, request.schedule.first_momentum);
  }

  void Epoch(int number, const Nnet1Model& transform) {
    KaldiLog(fmt::format("Iteration {}/{}", number, request_.epochs));
    TrainingTables tables;
    tables.features = request_.features;
    tables.max_frames = request_.max_frames;
    UtteranceSource source(tables, transform, dim_, /*classes=*/0, device_);
    ShufflerOptions options = request_.shuffler;
    options.seed ^= number - 1;
    FrameShuffler shuffler(source, options);
    while (const int64_t count = shuffler.Next()) {
      if (count > minibatch_.rows()) minibatch_ = CuMatrix<float>(device_, count, dim_, Contents::kUndefined);
      shuffler.CopyFeaturesTo(minibatch_.RowRange(0, count));
      Step(minibatch_.RowRange(0, count));
    }
    if (source.counts().done == 0)
      throw Error(fmt::format("{}: iteration {} found no frames", request_.features, number));
    done_ += source.counts().done;
    skipped_ += source.counts().other_errors;
  }

  void Finish(Nnet1Model& model) {
    const FrameObjective::TaskTotals totals{.loss = CheckedLoss(), .frames = static_cast<double>(frames_)};
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    rbm_.CopyTo(OnlyRbm(model));
    WriteNnet1(model, request_.model_out, request_.binary);
    KaldiLog(fmt::format("Done {} iterations, {} files, skipped {} files. [{:g} min, processing {:g} frames per sec.]",
                         request_.epochs, done_, skipped_, seconds / 60, totals.frames / seconds));
    const Nnet1Model reconstruction{{{.output_dim = dim_}}};
    KaldiLog(Nnet1Objective("mse", reconstruction).Report({&totals, 1}, progress_));
  }

 private:
  void Step(MatrixView<const float> frames) {
    constexpr int64_t kStepsPerCheck = 1024;
    rbm_.Step(frames);
    frames_ += frames.rows();
    FollowSchedule();
    if (++steps_ % kStepsPerCheck == 0) CheckedLoss();
    if (request_.loss_report_frames > 0 && frames_ - reported_frames_ > request_.loss_report_frames) ReportProgress();
  }

  void FollowSchedule() {
    const RbmSchedule& schedule = request_.schedule;
    const int64_t step = frames_ / schedule.frames_per_step;
    if (std::exchange(schedule_step_, step) == step) return;
    const float share = std::min(static_cast<float>(step) / static_cast<float>(schedule.steps), 1.0F);
    const float momentum = std::lerp(schedule.first_momentum, schedule.last_momentum, share);
    SetMomentum(schedule.jumps_to_last_momentum ? schedule.last_momentum : momentum, momentum);
  }

  void SetMomentum(float applied, float scheduled) {
    const RbmRates rates{request_.schedule.rate * (1 - scheduled), applied, request_.schedule.l2_penalty};
    KaldiVlog(1, fmt::format("Momentum {:g} and learning rate {:g} from frame {}", applied, rates.rate, frames_));
    rbm_.SetRates(rates);
  }

  /// Waits for the device.
  double CheckedLoss() {
    const RbmStatus status = rbm_.Status();
    if (!std::isfinite(status.loss))
      throw Error(fmt::format("the loss is {} within {} frames; try a lower --learn-rate", status.loss, frames_));
    if (const int32_t rescues = status.rescues - std::exchange(rescues_, status.rescues); rescues > 0) {
      KaldiWarning(
          fmt::format("In {} batches the reconstructions spread over twice as far as the data, so the weights "
                      "were scaled down and the learning rate lowered",
                      rescues));
    }
    return status.loss;
  }

  void ReportProgress() {
    const double loss = CheckedLoss();
    const int64_t recent = frames_ - std::exchange(reported_frames_, frames_);
    progress_.push_back((loss - std::exchange(reported_loss_, loss)) / static_cast<double>(recent));
    KaldiLog(DescribeProgress(recent, frames_, progress_.back(), "Mse"));
  }

  const RbmRequest& request_;
  Device& device_;
  int64_t dim_;
  ContrastiveDivergence rbm_;
  CuMatrix<float> minibatch_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int64_t frames_ = 0;
  int64_t steps_ = 0;
  int64_t schedule_step_ = -1;
  int64_t done_ = 0;
  int64_t skipped_ = 0;
  int32_t rescues_ = 0;
  int64_t reported_frames_ = 0;
  double reported_loss_ = 0;
  std::vector<double> progress_;
};

}  // namespace

void TrainRbm(const RbmRequest& request, Device& device, ElementType precision) {
  if (std::min({request.epochs, request.schedule.steps, request.schedule.frames_per_step}) < 1) {
    throw Error(
        fmt::format("--num-iters is {}, --momentum-steps {} and --momentum-step-period {}, but all must be positive",
                    request.epochs, request.schedule.steps, request.schedule.frames_per_step));
  }
  const Nnet1Model transform = request.feature_transform.empty() ? Nnet1Model{} : ReadNnet1(request.feature_transform);
  Nnet1Model model = ReadNnet1(request.model_in);
  RbmRun run(request, *WithErrorLabel(request.model_in, [&] { return &OnlyRbm(model); }), device, precision);
  KaldiLog("RBM TRAINING STARTED");
  for (int epoch = 1; epoch <= request.epochs; ++epoch) run.Epoch(epoch, transform);
  run.Finish(model);
}

}  // namespace senone
