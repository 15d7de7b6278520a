#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "nnet/optimizers/kaldi-sgd.h"
#include "nnet/trainer.h"
#include "src/nnet1/training/objective.h"
#include "src/nnet1/training/utterance-source.h"

namespace senone {

/// What all of Kaldi's nnet1 trainers are asked.
struct EpochRequest {
  TrainingTables tables;
  std::string model_in;
  /// Empty in cross-validation.
  std::string model_out;
  std::string feature_transform;
  std::string objective = "xent";
  KaldiSgdOptions sgd;
  bool binary = true;
  int loss_report_frames = 1800000;

  bool Trains() const { return !model_out.empty(); }
};

/// One pass of a trainer over its data: the model, the steps and the log. How batches are made is up to the caller.
class TableEpoch {
 public:
  struct Batching {
    /// As in PlanOptions.
    int streams = 0;
    std::optional<LengthGroupLimits> groups = {};
  };

  /// The request must outlive it.
  TableEpoch(const EpochRequest& request, const Batching& batching, Device& device, ElementType precision);

  /// From the starting weights. Each epoch is a run with the same options, so nothing else can give it an order and
  /// dropout masks of its own.
  uint32_t Seed() const;
  UtteranceSource& source() { return source_; }
  void ResetStream(int stream) { trainer_.ResetStream(stream); }

  /// Starts a batch, with labels as FrameObjective takes them. The caller fills each sequence's Features, then steps.
  void Load(std::span<const int64_t> frames, std::span<const std::vector<int32_t>> labels);
  MatrixView<float> Features(size_t sequence) const;
  void Step();

  /// Writes the model and the closing log lines. `remark` follows the mode in them. Throws if no frame was used or the
  /// loss is not finite.
  void Finish(std::string_view remark = "");

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<FrameObjective::TaskTotals> FiniteTotals() const;
  void ReportProgress();
  const char* Mode() const { return request_.Trains() ? "TRAINING" : "CROSS-VALIDATION"; }
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  const EpochRequest& request_;
  Nnet1Model model_;
  Nnet1Objective objective_;
  UtteranceSource source_;
  Nnet1OnDevice on_device_;
  FrameObjective loss_;
  Trainer trainer_;
  /// Used in turn. The host runs this many steps ahead of the device.
  std::deque<Batch> batches_;
  int64_t steps_ = 0;
  MatrixView<float> features_;
  int64_t frames_ = 0;
  Clock::time_point start_ = Clock::now();

  int64_t reported_frames_ = 0;
  std::vector<FrameObjective::TaskTotals> reported_totals_;
  std::vector<double> progress_;
};

}  // namespace senone
