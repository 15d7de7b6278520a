#include "nnet/components/statistics-pooling.h"

#include "cudamatrix/launch/map.h"
#include "nnet/components/moments.h"

namespace senone {
namespace {

constexpr float kVarianceFloor = 1e-10F;

/// Each has a row for each utterance. The input gradient is share * (mean gradient) + slope * (std gradient) * (x -
/// mean).
enum SavedBlock : uint8_t { kMean, kShare, kSlope, kSavedBlocks };

MatrixView<float> Saved(const Pass& pass, SavedBlock block) {
  return pass.saved.RowRange(block * pass.frames.utterances, pass.frames.utterances);
}

struct StatisticsOp {
  static constexpr int kFlops = 4;
  SENONE_HOST_DEVICE void operator()(Sums<float, 2>& sums, float x, float pivot) const { Moments::Add(sums, x, pivot); }
};

struct FinishOp {
  SENONE_HOST_DEVICE void operator()(const Sums<float, 2>& sums, float& mean, float& deviation, float& saved_mean,
                                     float& share, float& slope, float pivot, RowSpan frames) const {
    const Moments moments = Moments::From(sums, pivot, frames.size());
    mean = saved_mean = moments.mean;
    deviation = std::sqrt(Max(moments.variance, kVarianceFloor));
    share = 1 / static_cast<float>(frames.size());
    slope = moments.variance > kVarianceFloor ? share / deviation : 0;
  }
};

struct BackwardOp {
  static constexpr int kFlops = 3;
  SENONE_HOST_DEVICE void operator()(float& dx, float x, float mean, float share, float slope, float dmean,
                                     float ddeviation) const {
    dx = share * dmean + slope * ddeviation * (x - mean);
  }
};

}  // namespace

int64_t StatisticsPooling::SavedRows(int64_t utterances) const { return kSavedBlocks * utterances; }

void StatisticsPooling::Forward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  const auto pivot = FirstRowOf(x, pass.input_frames.spans);
  const Then finish(FinishOp{}, Out(pass.output.ColRange(0, input_dim_)),
                    Out(pass.output.ColRange(input_dim_, input_dim_)), Out(Saved(pass, kMean)),
                    Out(Saved(pass, kShare)), Out(Saved(pass, kSlope)), pivot, PerRow(pass.input_frames.spans));
  SumColumns<float, 2>("StatisticsPooling", pass.input_frames.ByUtterance(x), StatisticsOp{}, finish, In(x), pivot);
}

void StatisticsPooling::Backward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  Map("StatisticsPooling.backward", pass.input_frames.ByUtterance(x), BackwardOp{}, Out(pass.input_gradients[0]), In(x),
      PerSegment(Saved(pass, kMean)), PerSegment(Saved(pass, kShare)), PerSegment(Saved(pass, kSlope)),
      PerSegment(pass.output_gradient.ColRange(0, input_dim_)),
      PerSegment(pass.output_gradient.ColRange(input_dim_, input_dim_)));
}

}  // namespace senone
