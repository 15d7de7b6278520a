#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "cudamatrix/replayer.h"
#include "nnet/engine.h"
#include "nnet/optimizers/optimizer.h"
#include "nnet/optimizers/semi-orthogonal.h"

namespace senone {

/// Training steps: forward, loss, backward and update. On a GPU a step is one graph, and the host does not wait for it.
class Trainer {
 public:
  using Update = std::function<void(const Engine&)>;

  /// The network, parameters and loss must outlive the trainer.
  Trainer(const Network& network, Parameters& parameters, const Loss& loss, const OptimizerOptions& options);
  /// With an update of the caller's own, which must be fit to capture. Outside training there need be none.
  Trainer(const Network& network, Parameters& parameters, const Loss& loss, const PlanOptions& plan, Update update);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  /// Reserving the largest shape first spares the graphs from being made again.
  void Reserve(const BatchShape& shape);
  void Load(const Batch& batch);
  /// Gives the device's matrix for the features, which the caller fills.
  MatrixView<float> LoadWithoutFeatures(const Batch& batch);
  void ResetStream(int stream) { engine_.ResetStream(stream); }
  /// Queues a step on the loaded batch.
  void Step();

  /// The sums over all steps so far. It waits for them.
  LossTotals Totals() const;
  /// The sums as they were at the previous call, which the device has had time to send. For showing progress.
  LossTotals EarlierTotals();

 private:
  Device& device_;
  Engine engine_;
  Update update_;
  SemiOrthogonalConstraint constraint_;
  int64_t steps_ = 0;
  BatchShape loaded_;
  std::map<BatchShape, Replayer> step_by_shape_;
  Replayer constrain_;
  MemoryPool::Block sent_totals_;
  std::unique_ptr<Event> totals_sent_;
};

}  // namespace senone
