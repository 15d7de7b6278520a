#include "nnet/components/pooling.h"

#include "cudamatrix/launch/map.h"
#include "nnet/components/moments.h"

namespace senone {
namespace {

constexpr float kVarianceFloor = StatisticsPooling::kVarianceFloor;

/// Each has a row for each utterance. kLogTotal is the log of the sum of the frames' weights.
enum Statistic : uint8_t { kMean, kDeviation, kLogTotal, kSavedBlocks };

template <class View>
View Means(const View& pooled) {
  return pooled.ColRange(0, pooled.cols() / 2);
}

template <class View>
View Deviations(const View& pooled) {
  return pooled.ColRange(pooled.cols() / 2, pooled.cols() / 2);
}

/// One over the number of the utterance's frames.
struct FrameShare : ComputedOperand {
  [[maybe_unused]] static constexpr bool kVariesByRow = false;  // Only a GPU asks.
  const RowSpan* spans;
  SENONE_HOST_DEVICE Constant<float> Open(Place place) const {
    return Constant(1 / static_cast<float>(spans[place.segment].size()));
  }
};

/// Calls `body` with what the input gradient holds so far.
template <class Body>
void WithEarlierGradient(const Pass& pass, const Body& body) {
  pass.accumulate ? body(In(pass.input_gradients[0])) : body(Constant(0.0F));
}

/// The backward pass keeps both in float, and takes a deviation of zero for a floored one.
SENONE_HOST_DEVICE void StoreMoments(const Moments& moments, float& mean, float& deviation, float& saved_mean,
                                     float& saved_deviation) {
  mean = saved_mean = moments.mean;
  deviation = std::sqrt(Max(moments.variance, kVarianceFloor));
  saved_deviation = moments.variance > kVarianceFloor ? deviation : 0;
}

/// Twice the gradient of the variance.
SENONE_HOST_DEVICE float Slope(float ddeviation, float deviation) {
  return deviation > 0 ? ddeviation * Reciprocal(deviation) : 0;
}

struct FinishMeanOp {
  SENONE_HOST_DEVICE void operator()(float sum, float& mean, float share) const { mean = sum * share; }
};

struct MeanBackwardOp {
  static constexpr int kFlops = 2;
  SENONE_HOST_DEVICE void operator()(float& dx, float earlier, float dmean, float share) const {
    dx = earlier + share * dmean;
  }
};

struct FinishStatisticsOp {
  SENONE_HOST_DEVICE void operator()(const Sums<float, 2>& sums, float& mean, float& deviation, float& saved_mean,
                                     float& saved_deviation, float pivot, RowSpan frames) const {
    StoreMoments(Moments::From(sums, pivot, static_cast<float>(frames.size())), mean, deviation, saved_mean,
                 saved_deviation);
  }
};

struct StatisticsBackwardOp {
  static constexpr int kFlops = 7;
  SENONE_HOST_DEVICE void operator()(float& dx, float earlier, float x, float mean, float deviation, float dmean,
                                     float ddeviation, float share) const {
    dx = earlier + share * (dmean + Slope(ddeviation, deviation) * (x - mean));
  }
};

// Attention takes one pass. Its sums are weighted by exp(score - top), and are scaled down whenever a higher top turns
// up. Scores count from the first frame's, so that the sums' starting top of zero is one of them.
enum AttentionSum : uint8_t { kDistances, kSquares, kWeights, kTop, kAttentionSums };
using AttentionSums = Sums<float, kAttentionSums>;

struct FinishAttentionOp {
  SENONE_HOST_DEVICE static void Merge(AttentionSums& sums, const AttentionSums& other) {
    const float rise = other[kTop] - sums[kTop];
    const float fade = Exp(-std::fabs(rise));
    const float own_scale = rise > 0 ? fade : 1;
    const float other_scale = rise > 0 ? 1 : fade;
    sums[kDistances] = own_scale * sums[kDistances] + other_scale * other[kDistances];
    sums[kSquares] = own_scale * sums[kSquares] + other_scale * other[kSquares];
    sums[kWeights] = own_scale * sums[kWeights] + other_scale * other[kWeights];
    sums[kTop] = Max(sums[kTop], other[kTop]);
  }

  SENONE_HOST_DEVICE void operator()(const AttentionSums& sums, float& mean, float& deviation, float& saved_mean,
                                     float& saved_deviation, float& log_total, float pivot, float first_score) const {
    StoreMoments(Moments::From({sums[kDistances], sums[kSquares]}, pivot, sums[kWeights]), mean, deviation, saved_mean,
                 saved_deviation);
    log_total = first_score + sums[kTop] + Log(sums[kWeights]);
  }
};

struct AttentionOp {
  static constexpr int kFlops = 14;
  SENONE_HOST_DEVICE void operator()(AttentionSums& sums, float x, float score, float pivot, float first_score) const {
    const float distance = x - pivot;
    FinishAttentionOp::Merge(sums, {distance, distance * distance, 1, score - first_score});
  }
};

struct AttentionBackwardOp {
  static constexpr int kFlops = 15;
  SENONE_HOST_DEVICE void operator()(float& dx, float& dscore, float x, float score, float mean, float deviation,
                                     float log_total, float dmean, float ddeviation) const {
    const float weight = Exp(score - log_total);
    const float distance = x - mean;
    const float slope = Slope(ddeviation, deviation);
    dx = weight * (dmean + slope * distance);
    dscore = weight * (dmean * distance + slope * (distance * distance - deviation * deviation) / 2);
  }
};

}  // namespace

void MeanPooling::Forward(const Pass& pass) const {
  const Then finish(FinishMeanOp{}, Out(pass.output), FrameShare{{}, pass.input_frames.spans});
  SumColumns("MeanPooling", pass.input_frames.ByUtterance(pass.inputs[0]), AccumulateOp{}, finish, In(pass.inputs[0]));
}

void MeanPooling::Backward(const Pass& pass) const {
  const TensorView dx = pass.input_gradients[0];
  WithEarlierGradient(pass, [&](const auto& earlier) {
    Map("MeanPooling.backward", pass.input_frames.ByUtterance(dx), MeanBackwardOp{}, Out(dx), earlier,
        PerSegment(pass.output_gradient), FrameShare{{}, pass.input_frames.spans});
  });
}

int64_t StatisticsPooling::SavedRows(const PassSizes& sizes) const { return kSavedBlocks * sizes.utterances; }

void StatisticsPooling::Forward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  const auto pivot = FirstRowOf(x, pass.input_frames.spans);
  const Then finish(FinishStatisticsOp{}, Out(Means(pass.output)), Out(Deviations(pass.output)),
                    Out(pass.SavedBlock(kMean)), Out(pass.SavedBlock(kDeviation)), pivot,
                    PerRow(pass.input_frames.spans));
  SumColumns<float, 2>("StatisticsPooling", pass.input_frames.ByUtterance(x), MomentSumsOp{}, finish, In(x), pivot);
}

void StatisticsPooling::Backward(const Pass& pass) const {
  const TensorView dx = pass.input_gradients[0];
  WithEarlierGradient(pass, [&](const auto& earlier) {
    Map("StatisticsPooling.backward", pass.input_frames.ByUtterance(dx), StatisticsBackwardOp{}, Out(dx), earlier,
        In(pass.inputs[0]), PerSegment(pass.SavedBlock(kMean)), PerSegment(pass.SavedBlock(kDeviation)),
        PerSegment(Means(pass.output_gradient)), PerSegment(Deviations(pass.output_gradient)),
        FrameShare{{}, pass.input_frames.spans});
  });
}

void AttentivePooling::Forward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  const auto pivot = FirstRowOf(x, pass.input_frames.spans);
  const auto first_score = FirstRowOf(pass.inputs[1], pass.input_frames.spans);
  const Then finish(FinishAttentionOp{}, Out(Means(pass.output)), Out(Deviations(pass.output)),
                    Out(pass.SavedBlock(kMean)), Out(pass.SavedBlock(kDeviation)), Out(pass.SavedBlock(kLogTotal)),
                    pivot, first_score);
  SumColumns<float, kAttentionSums>("AttentivePooling", pass.input_frames.ByUtterance(x), AttentionOp{}, finish, In(x),
                                    In(pass.inputs[1]), pivot, first_score);
}

void AttentivePooling::Backward(const Pass& pass) const {
  const ConstTensorView x = pass.inputs[0];
  Map("AttentivePooling.backward", pass.input_frames.ByUtterance(x), AttentionBackwardOp{},
      Out(pass.input_gradients[0]), Out(pass.input_gradients[1]), In(x), In(pass.inputs[1]),
      PerSegment(pass.SavedBlock(kMean)), PerSegment(pass.SavedBlock(kDeviation)),
      PerSegment(pass.SavedBlock(kLogTotal)), PerSegment(Means(pass.output_gradient)),
      PerSegment(Deviations(pass.output_gradient)));
}

}  // namespace senone
