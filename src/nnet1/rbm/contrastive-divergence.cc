#include "src/nnet1/rbm/contrastive-divergence.h"

#include <algorithm>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/team.h"
#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/ops/products.h"
#include "src/nnet1/rbm/cell-random.h"

namespace senone {
namespace {

/// What Kaldi adds to each number that it draws as a seed.
constexpr uint32_t kSeedOffset = 27437;

/// For each visible unit, over a batch. The data's and the reconstruction's give their spreads.
enum ColumnSum : uint8_t { kData, kDataSquares, kRebuilt, kRebuiltSquares, kErrorSquares, kColumnSums };

SENONE_HOST_DEVICE float MeanOfUnit(RbmUnits units, float drive) {
  const float probability = Sigmoid(drive);
  return units == RbmUnits::kBernoulli ? probability : drive;
}

template <bool kGaussian>
struct SampleOp {
  static constexpr int kFlops = 20;
  SENONE_HOST_DEVICE void operator()(float& mean, float& sample, float drive, float bias, float random) const {
    mean = MeanOfUnit(kGaussian ? RbmUnits::kGaussian : RbmUnits::kBernoulli, drive + bias);
    sample = kGaussian ? mean + random : static_cast<float>(mean > random);
  }
};

struct ReconstructOp {
  static constexpr int kFlops = 12;
  RbmUnits units;
  SENONE_HOST_DEVICE void operator()(Sums<float, kColumnSums>& sums, float& rebuilt, float data, float drive,
                                     float bias) const {
    rebuilt = MeanOfUnit(units, drive + bias);
    sums[kData] += data;
    sums[kDataSquares] += data * data;
    sums[kRebuilt] += rebuilt;
    sums[kRebuiltSquares] += rebuilt * rebuilt;
    sums[kErrorSquares] += (rebuilt - data) * (rebuilt - data);
  }
};

struct StoreColumnSumsOp {
  template <class... Cells>
  SENONE_HOST_DEVICE void operator()(const Sums<float, kColumnSums>& sums, float& bias_gradient,
                                     Cells&... cells) const {
    bias_gradient = sums[kData] - sums[kRebuilt];
    int next = 0;
    ((cells = sums[next++]), ...);
  }
};

struct ContrastOp {
  static constexpr int kFlops = 5;
  RbmUnits units;
  SENONE_HOST_DEVICE void operator()(float& bias_gradient, float& negated, float from_data, float drive,
                                     float bias) const {
    negated = -MeanOfUnit(units, drive + bias);
    bias_gradient += from_data + negated;
  }
};

/// One team adds up the step's loss, and decides on a rescue.
struct StatusProgram {
  MatrixRows<const float> sums;
  float cells;
  bool may_rescue;
  bool rates_are_new;
  RbmStatus* status;

  template <class Team>
  SENONE_HOST_DEVICE float Total(const Team& team, int sum) const {
    return team.Sum(sums.cols, [](int, float x) { return x; }, sums[sum]);
  }

  template <class Team>
  SENONE_HOST_DEVICE float Deviation(const Team& team, int values, int squares) const {
    const float mean = Total(team, values) / cells;
    return std::sqrt(Max(Total(team, squares) / cells - mean * mean, 0.0F));
  }

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t /*item*/) const {
    const float error = Total(team, kErrorSquares);
    const float data = Deviation(team, kData, kDataSquares);
    const float rebuilt = Deviation(team, kRebuilt, kRebuiltSquares);
    if (!team.IsLeader()) return;
    const bool rescue = may_rescue && data > 0 && 2 * data < rebuilt;
    status->loss += error / 2;
    status->rescues += rescue ? 1 : 0;
    status->step.rescue_scale = rescue ? data / rebuilt : 0;
    status->step.rate_factor = (rates_are_new ? 1 : status->step.rate_factor) * (rescue ? 0.9F : 1);
  }
};

struct UpdateOp {
  static constexpr int kFlops = 8;
  RbmRates rates;
  float frame_share;

  SENONE_HOST_DEVICE void operator()(float& weight, float& velocity, float gradient, RbmStatus::Step step) const {
    const float ascent = frame_share * gradient - rates.l2_penalty * weight;
    const float updated = rates.momentum * velocity + step.rate_factor * rates.rate * ascent;
    velocity = step.rescue_scale > 0 ? 0 : updated;
    weight = step.rescue_scale > 0 ? step.rescue_scale * weight : weight + updated;
  }
};

}  // namespace

ContrastiveDivergence::ContrastiveDivergence(const Nnet1Layer& rbm, Device& device, ElementType precision,
                                             uint32_t seed)
    : device_(device),
      precision_(precision),
      visible_dim_(rbm.input_dim),
      hidden_dim_(rbm.output_dim),
      visible_units_(rbm.visible),
      hidden_units_(rbm.hidden),
      seeds_(seed),
      column_jumps_(device, rbm.hidden == RbmUnits::kGaussian ? CellRandom<true>::ColumnJumps(hidden_dim_)
                                                              : CellRandom<false>::ColumnJumps(hidden_dim_)),
      weights_(device, hidden_dim_, visible_dim_, rbm.arrays[0].values),
      weight_gradient_(device, hidden_dim_, visible_dim_, Contents::kUndefined),
      weight_velocity_(device, hidden_dim_, visible_dim_),
      biases_(device, visible_dim_ + hidden_dim_),
      bias_gradient_(device, biases_.size()),
      bias_velocity_(device, biases_.size()),
      column_sums_(device, kColumnSums, visible_dim_),
      status_(device, std::vector<RbmStatus>(1)) {
  CopyFromHost(rbm.arrays[1].values, biases_.Range(0, visible_dim_));
  CopyFromHost(rbm.arrays[2].values, biases_.Range(visible_dim_, hidden_dim_));
  if (precision == ElementType::kFloat) return;
  rounded_ = NewOperand(hidden_dim_, visible_dim_);
  Convert(weights_, rounded_.view);
}

void ContrastiveDivergence::CopyTo(Nnet1Layer& rbm) const {
  rbm.arrays[0].values = CopyToHost(weights_);
  rbm.arrays[1].values = CopyToHost(biases_.Range(0, visible_dim_));
  rbm.arrays[2].values = CopyToHost(biases_.Range(visible_dim_, hidden_dim_));
}

void ContrastiveDivergence::SetRates(const RbmRates& rates) {
  rates_ = rates;
  rates_are_new_ = true;
}

ContrastiveDivergence::Operand ContrastiveDivergence::NewOperand(int64_t rows, int64_t cols) const {
  CuVector<std::byte> memory(device_, rows * AlignedStride(cols) * SizeOf(precision_));
  const TensorView view(device_, precision_, memory.data(), rows, cols, AlignedStride(cols));
  return {std::move(memory), view};
}

void ContrastiveDivergence::Reserve(int64_t frames) {
  if (frames <= drive_.rows()) return;
  visible_ = NewOperand(2 * frames, visible_dim_);
  hidden_ = NewOperand(2 * frames, hidden_dim_);
  drive_ = CuMatrix<float>(device_, frames, AlignedStride(std::max(visible_dim_, hidden_dim_)));
}

void ContrastiveDivergence::Step(ConstTensorView frames) {
  const int64_t count = frames.rows();
  Reserve(count);
  const TensorView data = visible_.view.RowRange(0, count);
  const TensorView reconstruction = visible_.view.RowRange(count, count);
  const TensorView hidden = hidden_.view.RowRange(0, count);
  const TensorView other_hidden = hidden_.view.RowRange(count, count);
  Convert(frames, data);
  SampleHidden(data, hidden, other_hidden);
  Reconstruct(other_hidden, data, reconstruction);
  ContrastHidden(reconstruction, hidden, other_hidden);
  Update(count);
}

MatrixView<float> ContrastiveDivergence::Drive(ConstTensorView units, bool towards_hidden) const {
  const int64_t dim = towards_hidden ? hidden_dim_ : visible_dim_;
  const MatrixView<float> drive(device_, drive_.data(), units.rows(), dim, AlignedStride(dim));
  AddMatMat(1, units, kNoTrans, RoundedWeights(), towards_hidden ? kTrans : kNoTrans, 0, drive, "AddMatMat.forward");
  return drive;
}

void ContrastiveDivergence::SampleHidden(ConstTensorView data, TensorView hidden, TensorView samples) {
  const MatrixView<float> drive = Drive(data, /*towards_hidden=*/true);
  const uint32_t seed = seeds_.Next() + kSeedOffset;
  const auto sample = [&]<bool kGaussian>() {
    Map("Rbm.sample", Over(drive), SampleOp<kGaussian>{}, Out(hidden), Out(samples), In(drive),
        PerColumn(biases_.Range(visible_dim_, hidden_dim_)), CellRandom<kGaussian>::From(seed, column_jumps_));
  };
  hidden_units_ == RbmUnits::kGaussian ? sample.operator()<true>() : sample.operator()<false>();
}

void ContrastiveDivergence::Reconstruct(ConstTensorView samples, ConstTensorView data, TensorView reconstruction) {
  const MatrixView<float> drive = Drive(samples, /*towards_hidden=*/false);
  const auto sums = [&](ColumnSum sum) { return Out(column_sums_.Row(sum)); };
  SumColumns<float, kColumnSums>("Rbm.reconstruct", Over(drive), ReconstructOp{visible_units_},
                                 Then(StoreColumnSumsOp{}, Out(bias_gradient_.Range(0, visible_dim_)), sums(kData),
                                      sums(kDataSquares), sums(kRebuilt), sums(kRebuiltSquares), sums(kErrorSquares)),
                                 Out(reconstruction), In(data), In(drive), PerColumn(biases_.Range(0, visible_dim_)));
  RunTeams(device_, {"Rbm.status"}, {1, visible_dim_ / 4, visible_dim_},
           StatusProgram{column_sums_, static_cast<float>(drive.rows() * drive.cols()),
                         visible_units_ == RbmUnits::kGaussian, std::exchange(rates_are_new_, false), status_.data()});
}

void ContrastiveDivergence::ContrastHidden(ConstTensorView reconstruction, ConstTensorView hidden, TensorView negated) {
  const MatrixView<float> drive = Drive(reconstruction, /*towards_hidden=*/true);
  SumColumns("Rbm.contrast", Over(drive), ContrastOp{hidden_units_},
             Into(bias_gradient_.Range(visible_dim_, hidden_dim_)), Out(negated), In(hidden), In(drive),
             PerColumn(biases_.Range(visible_dim_, hidden_dim_)));
}

void ContrastiveDivergence::Update(int64_t frames) {
  AddMatMat(1, hidden_.view.RowRange(0, 2 * frames), kTrans, visible_.view.RowRange(0, 2 * frames), kNoTrans, 0,
            weight_gradient_, "AddMatMat.weight-gradient");
  const auto update = [&](const RbmRates& rates, MatrixView<float> values, MatrixView<float> velocity,
                          MatrixView<const float> gradient) {
    Map("Rbm.update", Over(values), UpdateOp{rates, 1 / static_cast<float>(drive_.rows())}, InOut(values),
        InOut(velocity), In(gradient), Scalar(&status_.data()->step));
  };
  update(rates_, weights_, weight_velocity_, weight_gradient_);
  update({.rate = rates_.rate, .momentum = rates_.momentum}, biases_, bias_velocity_, bias_gradient_);
  if (precision_ != ElementType::kFloat) Convert(weights_, rounded_.view);
}

}  // namespace senone
