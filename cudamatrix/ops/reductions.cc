#include "cudamatrix/ops/reductions.h"

#include <cmath>
#include <string>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/reduce.h"
#include "cudamatrix/ops/blend.h"

namespace senone {
namespace {

using detail::AlongSameAxis;
using detail::CommonReal;

template <class Real>
struct ScaledSquaresOp {
  static constexpr int kFlops = 3;
  Real scale;
  SENONE_HOST_DEVICE void operator()(Real& sum, Real x) const { AccumulateSquaresOp{}(sum, scale * x); }
};

struct LogSumOp {
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& sum, Real x) const {
    sum += PreciseLog(x);
  }
};

/// Up to kMostRuns runs of a row, added up.
template <class T>
struct SummedRuns : GatheredOperand {
  static constexpr int kMostRuns = 8;
  const T* data;
  int64_t stride;
  int64_t run;
  int runs;

  SENONE_HOST_DEVICE SummedRuns Open(Place place) const { return {{}, data + place.row * stride, stride, run, runs}; }
  SENONE_HOST_DEVICE T Get(int64_t col) const {
    T sum = 0;
    for (int i = 0; i < kMostRuns; ++i) sum += i < runs ? data[i * run + col] : 0;
    return sum;
  }
};

/// Over `count` values that lie `step` apart.
template <class T, class Op>
double SumEveryNth(const char* name, const Op& op, Device* device, const T* first, int64_t count, int64_t step) {
  if (count == 0) return 0;
  return MapReduce<T>(name, {device, 1, count}, op, Transposed<T>({*device, first, count, 1, step}));
}

template <class T>
double SumOfProducts(const char* name, MatrixView<const T> x, MatrixView<const T> y) {
  return MapReduce<T>(name, Over(x, "the first"), AccumulateOp{}, In(x), In(y, "the second"));
}

}  // namespace

void AddColSum(double alpha, ConstTensorView x, double beta, TensorView y) {
  detail::CheckVectorFor("AddColSum", "y", y, x.cols(), x);
  detail::CheckApart("AddColSum", x, y);
  const bool widens = x.type() == ElementType::kBf16 && y.type() == ElementType::kFloat;
  WithAnyType(widens ? x.type() : CommonReal("AddColSum", {x, y}), [&]<class T>() {
    detail::BlendSumsInto(alpha, x, beta, y.As<ValueOf<T>>(), [&](const auto& finish) {
      SumColumns<ValueOf<T>>("AddColSum", Over(x), AccumulateOp{}, finish, In(x.As<T>()));
    });
  });
}

void AddRowSum(double alpha, ConstTensorView x, double beta, TensorView y) {
  detail::CheckVectorFor("AddRowSum", "y", y, x.rows(), x);
  detail::CheckApart("AddRowSum", x, y);
  WithReal(CommonReal("AddRowSum", {x, y}), [&]<class T>() {
    detail::BlendSumsInto(alpha, x, beta, y.As<T>(), [&](const auto& finish) {
      SumRows<T>("AddRowSum", Over(x), AccumulateOp{}, finish, In(x.As<T>()));
    });
  });
}

void SumMiddleAxis(ConstTensorView x, int64_t middle, TensorView y) {
  constexpr const char* kName = "SumMiddleAxis";
  if (middle < 0 || x.rows() != y.rows() || x.cols() != detail::SaturatedProduct(middle, y.cols())) {
    ThrowMisfit(kName, "with a middle axis of " + std::to_string(middle) + ", x", x.rows(), x.cols(), "y", y.rows(),
                y.cols());
  }
  detail::CheckApart(kName, x, y);
  WithReal(CommonReal(kName, {x, y}), [&]<class T>() {
    if ((detail::GoesByRow(y) || y.cols() < 8) && middle <= SummedRuns<T>::kMostRuns) {
      return Map(kName, Over(y), AssignOp{}, Out(y.As<T>()),
                 SummedRuns<T>{{}, x.As<T>().data(), x.stride(), y.cols(), static_cast<int>(middle)});
    }
    SumColumns<T>(kName, Domain{y.device(), middle, y.cols()}.Repeated(y.rows()), AccumulateOp{}, Into(y.As<T>()),
                  By(SliceOfRow{y.cols()}, In(x.As<T>())));
  });
}

double Sum(ConstTensorView x) {
  return WithReal(CommonReal("Sum", {x}),
                  [&]<class T>() -> double { return MapReduce<T>("Sum", Over(x), AccumulateOp{}, In(x.As<T>())); });
}

double Dot(ConstTensorView x, ConstTensorView y) {
  return WithReal(CommonReal("Dot", {x, y}), [&]<class T>() {
    return SumOfProducts("Dot", AlongSameAxis(x, y).As<T>(), AlongSameAxis(y, x).As<T>());
  });
}

double Norm(ConstTensorView x) {
  return WithReal(CommonReal("Norm", {x}), [&]<class T>() {
    const auto scaled_by = [&](T scale) {
      return std::sqrt(static_cast<double>(MapReduce<T>("Norm", Over(x), ScaledSquaresOp<T>{scale}, In(x.As<T>())))) /
             scale;
    };
    constexpr int kExponents = std::numeric_limits<T>::max_exponent;
    const double plain = scaled_by(1);
    if (std::isinf(plain)) return scaled_by(std::ldexp(T{1}, -kExponents * 5 / 8));
    return plain < std::ldexp(1.0, -kExponents / 4) ? scaled_by(std::ldexp(T{1}, kExponents * 5 / 8)) : plain;
  });
}

double StridedSum(ConstTensorView x, int64_t first, int64_t step) {
  const int64_t size = detail::VectorSize("StridedSum", "x", x);
  if (first < 0 || step < 1)
    throw Error("StridedSum: cannot start at " + std::to_string(first) + " and step by " + std::to_string(step));
  if (first >= size) return 0;
  const int64_t spacing = x.rows() == 1 ? 1 : x.stride();
  return WithReal(CommonReal("StridedSum", {x}), [&]<class T>() {
    return SumEveryNth("StridedSum", AccumulateOp{}, x.device(), x.As<T>().data() + first * spacing,
                       (size - first - 1) / step + 1, Min(step, size) * spacing);
  });
}

double SumLogDiag(ConstTensorView x) {
  if (x.rows() != x.cols()) throw Error("SumLogDiag: x is " + ShapeText(x.rows(), x.cols()) + ", which is not square");
  return WithReal(CommonReal("SumLogDiag", {x}), [&]<class T>() {
    return SumEveryNth("SumLogDiag", LogSumOp{}, x.device(), x.As<T>().data(), x.rows(), x.stride() + 1);
  });
}

double TraceMatMat(ConstTensorView a, ConstTensorView b, MatrixTransposeType op_b) {
  constexpr const char* kName = "TraceMatMat";
  return WithReal(CommonReal(kName, {a, b}), [&]<class T>() {
    if (op_b == kTrans) return SumOfProducts(kName, a.As<T>(), b.As<T>());
    if (a.rows() != b.cols() || a.cols() != b.rows())
      ThrowMisfit(kName, "a", a.rows(), a.cols(), "b", b.rows(), b.cols());
    if (a.Bytes() == 0) return 0.0;
    // The two play the same part, and the launcher does best on the tall one.
    if (a.rows() < a.cols()) std::swap(a, b);
    const CuVector<T> sums(*a.device(), a.cols(), Contents::kUndefined);
    SumColumns<T>(kName, Over(a), AccumulateOp{}, Into(sums), In(a.As<T>()), Transposed(b.As<T>()));
    return Sum(sums);
  });
}

}  // namespace senone
