#include "cudamatrix/packed/covariance.h"

#include <cmath>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/packed/operand-checks.h"
#include "cudamatrix/packed/packed-copy.h"
#include "cudamatrix/packed/packed-ops.h"
#include "cudamatrix/packed/packed-products.h"
#include "cudamatrix/packed/scratch.h"

// Joining n rows and m rows whose means differ by d moves the first mean by d m / (n + m), and adds d d' n m / (n + m)
// to the sum of the two scatters.

namespace senone {
namespace {

// Bounds the scratch memory, and the length of a sum in float.
constexpr int64_t kMostBatchRows = 32768;

/// Sums the distances from the old mean, which are small.
struct SumOffsetsOp {
  static constexpr int kFlops = 2;
  SENONE_HOST_DEVICE void operator()(double& sum, double x, double mean) const { sum += x - mean; }
};

/// A batch's scatter about a point that lies d sqrt(n / (n + m)) short of its mean already includes the term in d d'.
/// So one product does the whole update.
struct MoveMeanOp {
  double mean_step;
  double center_step;
  SENONE_HOST_DEVICE void operator()(double offsets, double& new_mean, double& center, double mean) const {
    new_mean = mean + mean_step * offsets;
    center = mean + center_step * offsets;
  }
};

struct CenterOp {
  static constexpr int kFlops = 1;
  template <class T>
  SENONE_HOST_DEVICE void operator()(T& centered, T x, double center) const {
    centered = static_cast<T>(x - center);
  }
};

}  // namespace

CovarianceAccumulator::CovarianceAccumulator(Device& device, int64_t dim) : scatter_(device, dim), mean_(device, dim) {}

void CovarianceAccumulator::Add(ConstTensorView rows) {
  OperandChecks("CovarianceAccumulator::Add", "the covariance", scatter_)
      .View("the batch", rows, rows.cols() == dim(), /*may_widen=*/true);
  for (int64_t first = 0; first < rows.rows(); first += kMostBatchRows) {
    const ConstTensorView batch = rows.RowRange(first, Min(kMostBatchRows, rows.rows() - first));
    WithReal(rows.type(), [&]<class T>() { AddBatch(batch.As<T>()); });
  }
}

template <class T>
void CovarianceAccumulator::AddBatch(MatrixView<const T> rows) {
  Device& device = *scatter_.device();
  const ScratchMatrix centered("CovarianceAccumulator::Add", device, ElementTypeOf<T>(), rows.rows(), dim());
  const CuVector<double> center(device, dim(), Contents::kUndefined);
  const CuVector<double> new_mean(device, dim(), Contents::kUndefined);
  const auto added = static_cast<double>(rows.rows());
  const auto total = static_cast<double>(count_ + rows.rows());
  const MoveMeanOp move{1 / total, (1 - std::sqrt(static_cast<double>(count_) / total)) / added};

  SumColumns<double>("Covariance.mean", Over(rows), SumOffsetsOp{}, Then(move, Out(new_mean), Out(center), In(mean_)),
                     In(rows), PerColumn(mean_));
  Map("Covariance.center", Over(rows), CenterOp{}, Out(centered.As<T>()), In(rows), PerColumn(center));
  AddMat2(1, centered, kTrans, 1, scatter_);
  // Only now, so that running out of memory above leaves the totals consistent.
  Copy(new_mean, mean_);
  count_ += rows.rows();
}

void CovarianceAccumulator::Merge(const CovarianceAccumulator& other) {
  OperandChecks("CovarianceAccumulator::Merge", "this covariance", scatter_).Packed("the other", other.scatter_);
  if (other.count_ == 0) return;
  const CuVector<double> difference(*scatter_.device(), dim(), Contents::kUndefined);
  const double share = static_cast<double>(other.count_) / static_cast<double>(count_ + other.count_);
  Copy(other.mean_, difference);
  AddScaled(-1, mean_, 1, difference);
  AddPacked(1, other.scatter_, 1, scatter_);
  AddVec2(static_cast<double>(count_) * share, difference, 1, scatter_);
  AddScaled(share, difference, 1, mean_);
  count_ += other.count_;
}

template <class T>
void CovarianceAccumulator::GetCovariance(CuSpMatrix<T>& covariance) const {
  OperandChecks("GetCovariance", "the covariance", scatter_).SameRows("the target", covariance.rows());
  if (count_ == 0) throw Error("GetCovariance: 0 rows have been added");
  CopyFromPacked(scatter_, covariance);
  Scale(1 / static_cast<double>(count_), covariance);
}

template void CovarianceAccumulator::GetCovariance(CuSpMatrix<float>&) const;
template void CovarianceAccumulator::GetCovariance(CuSpMatrix<double>&) const;

}  // namespace senone
