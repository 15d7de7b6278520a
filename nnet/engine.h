#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "nnet/arena.h"
#include "nnet/batch.h"
#include "nnet/parameters.h"
#include "nnet/plan.h"

namespace senone {

/// Runs a network's plan on batches, with all buffers in one arena.
class Engine {
 public:
  /// Sees each node's pass just before its Backward.
  using BackwardObserver = std::function<void(const Node&, const Pass&)>;
  /// Updates a product's weight, which nothing more reads, in the launch that makes its gradient.
  using EarlyUpdate = std::function<void(size_t parameter, const PendingProduct& gradient)>;
  /// Learns of each node once its parameters' gradients are queued, and later work would wait for them.
  using GradientObserver = std::function<void(const Node&)>;

  /// `loss` may be null; it decides two of the options. The network, parameters and loss must outlive the engine.
  Engine(const Network& network, Parameters& parameters, const Loss* loss, PlanOptions options = {});

  /// Makes room for batches up to this shape. Gives true if that moved the buffers.
  bool Reserve(const BatchShape& shape);
  /// The memory that Reserve takes for this shape alone.
  int64_t BytesFor(const BatchShape& shape) const;
  /// Queues the copy of a batch to the device, making room if need be.
  void Load(const Batch& batch) { Load(batch, /*with_features=*/true); }
  /// The same without the features, which the caller then writes to Features().
  void LoadWithoutFeatures(const Batch& batch) { Load(batch, /*with_features=*/false); }
  /// The loaded batch's, as Batch::InputRows says.
  MatrixView<float> Features() const;
  /// Makes the stream's next utterance start afresh.
  void ResetStream(int stream);
  /// Queues the plan's steps for the loaded batch. It allocates nothing and never waits, so it can be captured.
  /// In a plan that overlaps, `update` gets those weights' gradients that the device can leave pending.
  void Run(const BackwardObserver& observe = nullptr, const EarlyUpdate& update = nullptr,
           const GradientObserver& on_gradients = nullptr);

  /// Outside training: a row for each output frame, as Batch::OutputRows says. Padding rows hold anything.
  ConstTensorView Output() const { return Matrix(plan_.output); }
  ConstTensorView InputGradient() const { return Matrix(plan_.input_gradient); }
  /// The sums over all runs so far, on the device.
  VectorView<LossTotals> totals() const { return totals_; }
  /// The loaded batch's, on the device.
  const int32_t* LabelCount() const { return index_.data() + layout_.label_count(); }

 private:
  void Load(const Batch& batch, bool with_features);
  /// Its rows, columns and type, without memory.
  TensorView Describe(const Plan::Buffer& buffer, const BatchIndex& layout) const;
  ArenaLayout ArenaFor(const BatchIndex& layout) const;
  TensorView Matrix(int buffer) const;
  Frames FramesOf(int framing) const { return layout_.FramesAt(index_.data(), framing); }
  Pass MakePass(const Plan::Step& step, PendingProduct* pending = nullptr) const;
  void RunStep(const Plan::Step& step, PendingProduct* pending, const EarlyUpdate& update);
  void MakeWeightGradient(const Plan::Step& step, const EarlyUpdate& update) const;

  const Network& network_;
  Parameters& parameters_;
  const Loss* loss_;
  bool training_;
  Plan plan_;

  BatchShape capacity_;
  BatchIndex layout_;  // Of the loaded batch.
  std::vector<int64_t> offsets_;
  CuVector<std::byte> arena_;
  CuVector<float> features_;
  CuVector<int32_t> index_;
  CuVector<LossTotals> totals_;
  /// By node.
  std::map<int, CuMatrix<float>> carried_;
};

}  // namespace senone
