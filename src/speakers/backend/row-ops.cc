#include "src/speakers/backend/row-ops.h"

#include <algorithm>
#include <cmath>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/reduce.h"
#include "cudamatrix/launch/team.h"
#include "cudamatrix/ops/elementwise.h"

namespace senone {
namespace {

struct AddMultipleOp {
  static constexpr int kFlops = 2;
  double alpha;
  SENONE_HOST_DEVICE void operator()(double& y, double x) const { y += alpha * x; }
};

struct WideDotOp {
  static constexpr int kFlops = 2;
  SENONE_HOST_DEVICE void operator()(double& sum, double x, double y) const { sum += x * y; }
};

struct AddTotalOp {
  SENONE_HOST_DEVICE void operator()(double total, double& sum) const { sum += total; }
};

struct NormalizingScaleOp {
  double wanted;
  SENONE_HOST_DEVICE void operator()(double product, double& scale) const {
    scale = product > 0 ? std::sqrt(wanted / product) : 1;
  }
};

/// Finds the least of a row's `count` largest values by bisection, whose dozen passes vectorise as no selection does.
struct CutoffProgram {
  MatrixRows<const double> x;
  float count;
  double* cutoffs;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    constexpr int kMostHalvings = 64;  // Only ties at the cutoff need them all.
    double low = -team.Max(x.cols, [](int /*col*/, double value) { return -value; }, x[row]);
    double high = team.Max(x.cols, [](int /*col*/, double value) { return value; }, x[row]);
    auto from_low = static_cast<float>(x.cols);
    for (int i = 0; i < kMostHalvings && from_low > count; ++i) {
      const double middle = (low + high) / 2;
      const float from_middle =
          team.Sum(x.cols, [middle](int /*col*/, double value) { return value >= middle ? 1.0F : 0.0F; }, x[row]);
      if (from_middle < count) {
        high = middle;
      } else {
        low = middle;
        from_low = from_middle;
      }
    }
    const double cutoff =
        -team.Max(x.cols, [low](int /*col*/, double value) { return value >= low ? -value : -HUGE_VAL; }, x[row]);
    if (team.IsLeader()) cutoffs[row] = cutoff;
  }
};

// Values at the cutoff add nothing to sums of the excess over it, so it does not matter how many of them are counted.
struct SumExcessOp {
  static constexpr int kFlops = 3;
  SENONE_HOST_DEVICE void operator()(double& sum, double x, double cutoff) const { sum += Max(x - cutoff, 0.0); }
};

struct SumSquaredExcessOp {
  static constexpr int kFlops = 4;
  SENONE_HOST_DEVICE void operator()(double& sum, double x, double cutoff) const {
    sum += Max(x - cutoff, 0.0) * (x - cutoff);
  }
};

struct MomentsOp {
  double count;
  SENONE_HOST_DEVICE void operator()(double squares, double& mean, double& deviation, double sum, double cutoff) const {
    const double excess = sum / count;
    mean = cutoff + excess;
    deviation = std::sqrt(Max(squares / count - excess * excess, 0.0));
  }
};

}  // namespace

CuMatrix<double> LoadRows(Device& device, const Embeddings& embeddings, std::span<const int32_t> rows) {
  CuMatrix<double> on_host(Device::Cpu(), std::ssize(rows), embeddings.dim, Contents::kUndefined);
  Device::Cpu().Launch({"LoadRows", 12.0 * static_cast<double>(on_host.rows() * on_host.cols()), 0}, [&] {
    ParallelFor(on_host.rows(), on_host.rows() * on_host.cols(), [&](int64_t row) {
      std::copy_n(embeddings.Row(rows[row]).data(), embeddings.dim, on_host.data() + row * on_host.stride());
    });
  });
  if (!device.properties().is_gpu) return on_host;
  CuMatrix<double> on_device(device, on_host.rows(), on_host.cols(), Contents::kUndefined);
  Copy(on_host, on_device);
  return on_device;
}

void AddToRows(double alpha, VectorView<const double> v, Rows x) {
  Map("AddToRows", Over(x), AddMultipleOp{alpha}, InOut(x), PerColumn(v));
}

void Square(ConstRows x, Rows y) { Map("Square", Over(y), MultiplyOp{}, Out(y), In(x), In(x)); }

void MultiplyByChosenRows(ConstRows x, ConstRows factors, const RowIndices& choice, Rows y) {
  Map("MultiplyByChosenRows", Over(y), MultiplyOp{}, Out(y), In(x), By(IndexedRow{choice.view().data()}, In(factors)));
}

void NormalizeRows(ConstRows weighted, double product, Rows x) {
  const CuVector<double> scales(*x.device(), x.rows(), Contents::kUndefined);
  SumRows<double>("NormalizeRows", Over(x), AccumulateOp{}, Then(NormalizingScaleOp{product}, Out(scales)), In(x),
                  In(weighted));
  MulRowsVec(scales, x);
}

void AddSpanSums(ConstRows x, std::span<const RowSpan> spans, Rows sums) {
  const CuVector<RowSpan> on_device(*x.device(), spans);
  SumColumns<double>("AddSpanSums", Over(x).BySegment(on_device.data(), on_device.size()), AccumulateOp{},
                     Then(AddTotalOp{}, InOut(sums)), In(x));
}

template <class A, class B>
CuVector<double> DotChosenRows(MatrixView<const A> a, std::span<const int32_t> a_rows, MatrixView<const B> b,
                               std::span<const int32_t> b_rows) {
  Device& device = *a.device();
  const CuVector<int32_t> a_choice(device, a_rows);
  const CuVector<int32_t> b_choice(device, b_rows);
  CuVector<double> dots(device, a_choice.size(), Contents::kUndefined);
  SumRows<double>("DotChosenRows", Domain{&device, dots.size(), a.cols()}, WideDotOp{}, Into(dots),
                  By(IndexedRow{a_choice.data()}, In(a)), By(IndexedRow{b_choice.data()}, In(b)));
  return dots;
}

#define SENONE_INSTANTIATE(A, B)                                                                              \
  template CuVector<double> DotChosenRows(MatrixView<const A>, std::span<const int32_t>, MatrixView<const B>, \
                                          std::span<const int32_t>)
SENONE_INSTANTIATE(float, float);
SENONE_INSTANTIATE(double, float);
SENONE_INSTANTIATE(double, double);

void MomentsOfLargest(ConstRows x, int64_t count, VectorView<double> means, VectorView<double> deviations) {
  const CuVector<double> cutoffs(*x.device(), x.rows(), Contents::kUndefined);
  const CuVector<double> sums(*x.device(), x.rows(), Contents::kUndefined);
  const PerRow<double> cutoff(cutoffs.data());
  ForEachRow("MomentsOfLargest.cutoff", x, {.passes = 1, .flops = 32},
             CutoffProgram{x, static_cast<float>(count), cutoffs.data()});
  SumRows<double>("MomentsOfLargest.mean", Over(x), SumExcessOp{}, Into(sums), In(x), cutoff);
  SumRows<double>("MomentsOfLargest.deviation", Over(x), SumSquaredExcessOp{},
                  Then(MomentsOp{static_cast<double>(count)}, Out(means), Out(deviations), In(sums), In(cutoffs)),
                  In(x), cutoff);
}

}  // namespace senone
