#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "cudamatrix/replayer.h"
#include "nnet/download.h"
#include "nnet/engine.h"
#include "nnet/optimizers/gradient-accumulator.h"
#include "nnet/optimizers/gradient-exchange.h"
#include "nnet/optimizers/natural-gradient.h"
#include "nnet/optimizers/optimizer.h"
#include "nnet/optimizers/semi-orthogonal.h"
#include "nnet/optimizers/weight-average.h"

namespace senone {

/// Training steps: forward, loss, backward and update. On a GPU a step is one graph, and the host does not wait for it.
class Trainer {
 public:
  struct Update {
    std::function<void(const Engine&)> finish = {};
    /// If given, it may have had some weights before `finish`, which then does only the others.
    std::function<void(const Engine&, size_t parameter, const PendingProduct& gradient)> early = {};
  };

  /// The network, parameters and loss must outlive the trainer. If the network is a part of the parameters' own, the
  /// rest must be frozen.
  Trainer(const Network& network, Parameters& parameters, const Loss& loss, const OptimizerOptions& options);
  /// With an update of the caller's own, which must be fit to capture. Outside training there need be none.
  Trainer(const Network& network, Parameters& parameters, const Loss& loss, const PlanOptions& plan, Update update);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  /// Before the first step: from now on, all ranks of the collective take each step together. It must outlive the
  /// trainer.
  void Join(Collective& collective, bool is_last_rank, int64_t bucket_values = GradientExchange::kBucketValues);
  /// After Join, this must come before each step's first batch. Otherwise it does nothing.
  void BeginStep(const StepShare& share);

  /// The memory that batches up to this shape are yet to take.
  int64_t BytesFor(const BatchShape& shape, bool accumulates) const;
  /// Reserving the largest shape first spares the graphs from being made again.
  void Reserve(const BatchShape& shape);
  void Load(const Batch& batch);
  /// Gives the device's matrix for the features, which the caller fills.
  MatrixView<float> LoadWithoutFeatures(const Batch& batch);
  void ResetStream(int stream) { engine_.ResetStream(stream); }
  /// Queues the gradient of the loaded batch, and keeps it for the next Step. The first call allocates.
  void Accumulate();
  /// Queues an update from the loaded batch and those accumulated since the last, as if they were one batch.
  void Step();
  /// Queues replacing the weights by their average over OptimizerOptions::averaged_steps, if any of those were made.
  void UseAverage();

  /// Between steps. It waits for the device. After changing the contents, call Resume.
  TrainingState State();
  void Resume();

  int64_t steps() const { return steps_; }
  /// The sums over all steps so far. It waits for them. An update of the caller's own skips none.
  StepTotals Totals() const;
  /// The sums as they were at the previous call, which the device has had time to send. For showing progress.
  StepTotals EarlierTotals();

 private:
  /// What a batch is to its update.
  enum class Part : uint8_t { kWhole, kEarlier, kLast };

  void RunBatch(Part part, const Engine::BackwardObserver& observe);
  void ReplayBatch(Part part);
  void SampleWeightsIfDue();
  void SendTotals();

  Device& device_;
  Parameters& parameters_;
  Engine engine_;
  Update update_;
  std::optional<Optimizer> optimizer_;
  std::optional<GradientExchange> exchange_;
  SemiOrthogonalConstraint constraint_;
  std::unique_ptr<GradientAccumulator> accumulator_;
  bool has_accumulated_ = false;
  std::optional<NaturalGradient> natural_gradient_;
  std::optional<WeightAverage> average_;
  int64_t averaged_steps_ = 0;
  int64_t total_steps_ = 0;
  int64_t steps_ = 0;
  BatchShape loaded_;
  std::map<std::pair<BatchShape, Part>, Replayer> graphs_;
  Replayer constrain_;
  Download<StepTotals> sent_totals_;
};

}  // namespace senone
