#include "cudamatrix/ops/vector-ops.h"

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/team.h"

namespace senone {
namespace {

template <class Real>
struct ScaleOp {
  static constexpr int kFlops = 1;
  Real alpha;
  SENONE_HOST_DEVICE void operator()(Real& y, Real x) const { y = alpha * x; }
};

template <class Real>
struct AddScaledOp {
  static constexpr int kFlops = 3;
  Real alpha;
  Real beta;
  SENONE_HOST_DEVICE void operator()(Real& y, Real x) const { y = alpha * x + beta * y; }
};

template <class T, class X>
void MapAddScaled(const char* name, double alpha, const X& x, double beta, MatrixView<T> y) {
  using Real = ValueOf<T>;
  if (beta == 0) return Map(name, Over(y, "y"), ScaleOp<Real>{static_cast<Real>(alpha)}, Out(y), x);
  Map(name, Over(y, "y"), AddScaledOp<Real>{static_cast<Real>(alpha), static_cast<Real>(beta)}, InOut(y), x);
}

template <class T>
struct RowMaxIdProgram {
  MatrixRows<const T> x;
  int32_t* ids;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    const float largest = team.Max(x.cols, [](int, float value) { return value; }, x[row]);
    const float first = -team.Max(
        x.cols, [=](int col, float value) { return value == largest ? -static_cast<float>(col) : -kInfinity; }, x[row]);
    if (team.IsLeader()) ids[row] = IsFinite(first) ? static_cast<int32_t>(first) : 0;
  }
};

}  // namespace

void SetConst(double value, TensorView y) {
  WithAnyType(y.type(), [&]<class T>() {
    Map("SetConst", Over(y), AssignOp{}, Out(y.As<T>()), Constant(static_cast<ValueOf<T>>(value)));
  });
}

void AddScaled(double alpha, ConstTensorView x, double beta, TensorView y) {
  if (alpha == 0 && beta == 0) return SetConst(0, y);
  WithAnyType(y.type(), [&]<class T>() { MapAddScaled("AddScaled", alpha, In(x.As<T>(), "x"), beta, y.As<T>()); });
}

void AddColSum(double alpha, ConstTensorView x, double beta, TensorView y) {
  if (y.rows() != 1 || y.cols() != x.cols()) {
    throw Error("AddColSum: x is " + ShapeText(x.rows(), x.cols()) + " but y is " + ShapeText(y.rows(), y.cols()));
  }
  WithAnyType(x.type(), [&]<class T>() {
    using Real = ValueOf<T>;
    const auto sums = SumColumns<Real>("AddColSum", Over(x), AccumulateOp{}, In(x.As<T>()));
    MapAddScaled("AddColSum.finish", alpha, sums, beta, y.As<Real>());
  });
}

void Convert(ConstTensorView x, TensorView y) {
  WithStorage(x.type(), [&]<class T>() { Map("Convert", Over(y, "y"), AssignOp{}, Out(y), In(x.As<T>(), "x")); });
}

void FindRowMaxId(ConstTensorView x, VectorView<int32_t> ids) {
  if (ids.size() != x.rows() || x.cols() == 0 || x.cols() > (1 << 24)) {
    throw Error("FindRowMaxId: x is " + ShapeText(x.rows(), x.cols()) + " and ids has " + std::to_string(ids.size()));
  }
  CheckSameDevice("FindRowMaxId", x.device(), ids.device());
  WithStorage(x.type(), [&]<class T>() {
    ForEachRow("FindRowMaxId", x, {.passes = 1, .flops = 2}, RowMaxIdProgram<T>{x.As<T>(), ids.data()});
  });
}

}  // namespace senone
