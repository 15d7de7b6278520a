#include "nnet/optimizers/fisher-factor.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/ops/reductions.h"
#include "cudamatrix/packed/factorizations.h"
#include "cudamatrix/packed/packed-products.h"
#include "nnet/batch.h"

namespace senone {
namespace {

/// The share of the newest vectors in the scatter.
constexpr double kNewShare = 0.5;
/// Before F is inverted, this many times its mean eigenvalue is added to its diagonal.
constexpr double kSmoothing = 4;
constexpr double kLeastEigenvalue = 1e-20;
/// Directions that are weaker than this share of the strongest are mostly the rounding of floats.
constexpr double kLeastShareOfLargest = 1e-5;
constexpr const char* kProduct = "AddMatMat.fisher";

struct WidenedSumOp {
  static constexpr int kFlops = 1;
  SENONE_HOST_DEVICE void operator()(double& y, float a, float b) const { y = double{a} + double{b}; }
};

struct NarrowOp {
  static constexpr int kFlops = 0;
  SENONE_HOST_DEVICE void operator()(float& y, double x) const { y = static_cast<float>(x); }
};

/// Rows of the DCT-IV. Unlike the DCT-II's, none is constant, a direction in which a softmax's gradient has nothing.
std::vector<float> OrthonormalRows(int64_t rows, int64_t dim) {
  std::vector<float> values;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col < dim; ++col) {
      const double turns = static_cast<double>((2 * row + 1) * (2 * col + 1)) / static_cast<double>(4 * dim);
      values.push_back(
          static_cast<float>(std::sqrt(2 / static_cast<double>(dim)) * std::cos(std::numbers::pi * turns)));
    }
  }
  return values;
}

}  // namespace

FisherFactor::FisherFactor(Device& device, int64_t dim)
    : rank_(std::min(kMaxRank, dim / 2)),
      trace_(static_cast<double>(dim) * kLeastEigenvalue),
      rows_(device, kBlocks * rank_, dim),
      squares_(device, dim),
      y_(device, rank_, dim),
      gram_(device, rank_),
      mix_(device, rows_.rows() * rank_ + 1),
      next_rows_(device, rows_.rows(), dim),
      staging_(device.StagingMemory().Allocate((mix_.size() + gram_.size()) * sizeof(double) + dim * sizeof(float))),
      host_mix_(Device::Cpu(), reinterpret_cast<double*>(staging_.get()), mix_.size()),
      host_gram_(Device::Cpu(), host_mix_.data() + host_mix_.size(), gram_.size()),
      host_squares_(Device::Cpu(), reinterpret_cast<float*>(host_gram_.data() + host_gram_.size()), dim),
      sent_(device.NewEvent()) {
  CopyFromHost(OrthonormalRows(rank_, dim), Block(kR));
  AddScaled((1 - kNewShare) * kLeastEigenvalue, Block(kR), 0, Block(kRemembered));
  SetConst(1, mix_.Range(mix_.size() - 1, 1));
}

FisherFactor::~FisherFactor() { WaitUnlessFailed(*sent_); }

void FisherFactor::Observe(MatrixView<const float> x, float* scratch, const Agree& agree) {
  Device& device = *rows_.device();
  const MatrixView<float> projected(device, scratch, x.rows(), rank_);
  const MatrixView<float> fresh(device, scratch + x.rows() * kMaxRank, rank_, dim());
  AddMatMat(1, x, kNoTrans, Block(kR), kTrans, 0, projected, kProduct);
  AddMatMat(kNewShare, projected, kTrans, x, kNoTrans, 0, fresh, kProduct);
  if (agree) {
    agree(fresh);
    agree(squares_);
  }
  // Y Y' has the square of the scatter's condition number, which is too much for floats.
  Map("Fisher.widen", Over(y_), WidenedSumOp{}, Out(y_), In(fresh), In(Block(kRemembered)));
  AddMat2(1, y_, kNoTrans, 0, gram_);
  Copy(gram_.values(), host_gram_, CopyMode::kQueued);
  Copy(squares_, host_squares_, CopyMode::kQueued);
  sent_->Record();
  has_problem_ = true;
}

void FisherFactor::AddTo(const std::string& prefix, TrainingState& state) {
  state.numbers[prefix + "rows"] = rows_;
  state.AddBytes(prefix + "gain", mix_.Range(mix_.size() - 1, 1));
  state.AddHostValue(prefix + "trace", trace_);
  state.AddHostValue(prefix + "has_problem", has_problem_);
  state.AddBytes(prefix + "y", y_);
  state.AddBytes(prefix + "gram", host_gram_);
  state.AddBytes(prefix + "squares", host_squares_);
}

// The host solves a problem this small far sooner than a GPU's solver starts, and the GPU goes on meanwhile.
void FisherFactor::Refresh() {
  if (!std::exchange(has_problem_, false)) return;
  sent_->Wait();
  const double trace = kNewShare * Sum(host_squares_) + (1 - kNewShare) * trace_;
  if (!std::isfinite(trace + Sum(host_gram_))) return;

  Device& host = Device::Cpu();
  std::vector<double> values(rank_);
  const CuMatrix<double> vectors(host, rank_, rank_, Contents::kUndefined);
  Eig(CuSpMatrix<double>(host, rank_, std::span<const double>(host_gram_.data(), host_gram_.size())),
      VectorView(host, values.data(), rank_), vectors);
  Solve(values, vectors, trace);

  Copy(host_mix_, mix_, CopyMode::kQueued);
  sent_->Record();
  const MatrixView<double> mix(*mix_.device(), mix_.data(), rows_.rows(), rank_);
  AddMatMat(1, mix, kNoTrans, y_, kNoTrans, 0, next_rows_, kProduct);
  Map("Fisher.narrow", Over(rows_), NarrowOp{}, Out(rows_), In(next_rows_));
}

void FisherFactor::Solve(std::span<const double> values, MatrixView<const double> vectors, double trace) {
  const double least = kLeastShareOfLargest * std::sqrt(values.back());
  std::vector<double> lengths;
  for (const double value : values) lengths.push_back(std::sqrt(std::max(value, least * least)));
  const auto size = static_cast<double>(dim());
  const auto others = static_cast<double>(dim() - rank_);
  const double rho =
      std::max((trace - std::accumulate(lengths.begin(), lengths.end(), 0.0)) / others, kLeastEigenvalue);
  trace_ = others * rho;
  for (const double length : lengths) trace_ += std::max(length, rho);

  const double beta = rho + kSmoothing * trace_ / size;
  double trace_left = others * rho;
  for (int64_t i = 0; i < rank_; ++i) {
    const double eigenvalue = std::max(lengths[i], rho);
    const double removed = (eigenvalue - rho) / (eigenvalue - rho + beta);
    trace_left += (1 - removed) * (1 - removed) * eigenvalue;
    for (int64_t j = 0; j < rank_; ++j) {
      const double unit = vectors.Row(j).data()[i] / lengths[i];
      const auto entry = [&](BlockName block) -> double& { return host_mix_.data()[(block * rank_ + i) * rank_ + j]; };
      entry(kR) = unit;
      entry(kW) = std::sqrt(removed) * unit;
      entry(kRemembered) = (1 - kNewShare) * eigenvalue * unit;
    }
  }
  host_mix_.data()[host_mix_.size() - 1] = std::sqrt(trace_ / trace_left);
}

}  // namespace senone
