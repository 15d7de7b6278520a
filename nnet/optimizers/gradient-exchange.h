#pragma once

#include <cstdint>
#include <vector>

#include "cudamatrix/collective.h"
#include "cudamatrix/cu-matrix.h"
#include "nnet/losses/loss.h"
#include "nnet/parameters.h"

namespace senone {

/// One rank's place in a step whose parts are dealt to several.
struct StepShare {
  /// Its share of the step's labels. At 0 it only keeps the others company.
  float weight = 1;
  /// How many parts the ranks before and after it have, so that each part gets the dropout masks of its place.
  uint32_t parts_before = 0;
  uint32_t parts_after = 0;
};

/// Gives every rank the gradients, running statistics and loss of the whole step.
class GradientExchange {
 public:
  /// Large enough that a link's latency is small beside its time, and small enough to start early.
  static constexpr int64_t kBucketValues = int64_t{1} << 22U;

  /// `loss` is that of this rank's parts in the step. The arguments must outlive it.
  GradientExchange(Parameters& parameters, VectorView<LossTotals> loss, Collective& collective, bool is_last_rank,
                   int64_t bucket_values = kBucketValues);

  /// Before a step's first part. Unlike the other calls, it is not fit to capture.
  void BeginStep(const StepShare& share);
  /// The node's gradients are final. Starts to send the buckets that this completes.
  void Offer(const Node& node);
  /// Sends the rest, and makes later work wait for all.
  void Finish();
  /// Gives all ranks the values of the one that has the step's last part.
  void TakeFromLastRank(MatrixView<float> x);

 private:
  /// Neighbours among the gradients.
  struct Bucket {
    VectorView<float> gradients;
    std::vector<size_t> parameters;
  };

  void StartMean(MatrixView<float> x);

  Parameters& parameters_;
  VectorView<LossTotals> loss_;
  Collective& collective_;
  bool is_last_rank_;
  CuVector<StepShare> share_;
  /// In the order in which all ranks send them, which is that of the backward pass.
  std::vector<Bucket> buckets_;
  size_t sent_ = 0;
  std::vector<bool> offered_;
};

}  // namespace senone
