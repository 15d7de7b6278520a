#include "cudamatrix/ops/elementwise.h"

#include <tuple>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/ops/arguments.h"

namespace senone {
namespace {

using detail::CellByCell;
using detail::CommonReal;
using detail::DenseVector;

template <class Real>
struct ScaleOp {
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

struct SwapOp {
  static constexpr int kFlops = 0;
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& x, Real& y) const {
    const Real old_x = x;
    x = y;
    y = old_x;
  }
};

struct MultiplyByOp {
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& y, Real scale) const {
    y *= scale;
  }
};

struct ExpOp {
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& y, Real x) const {
    y = PreciseExp(x);
  }
};

struct LogOp {
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& y, Real x) const {
    y = PreciseLog(x);
  }
};

struct LogOneMinusOp {
  template <class Real>
  SENONE_HOST_DEVICE void operator()(Real& y, Real x) const {
    y = LogOnePlus(-x);
  }
};

template <class Op>
void Apply(const char* name, const Op& op, ConstTensorView x, TensorView y) {
  const ElementType type = CommonReal(name, {x, y});
  std::tie(x, y) = CellByCell(name, x, y);
  WithReal(type, [&]<class T>() { Map(name, Over(y, "y"), op, Out(y.As<T>()), In(x.As<T>(), "x")); });
}

}  // namespace

void SetConst(double value, TensorView y) {
  WithAnyType(y.type(), [&]<class T>() {
    Map("SetConst", Over(y), AssignOp{}, Out(y.As<T>()), Constant(static_cast<ValueOf<T>>(value)));
  });
}

void AddScaled(double alpha, ConstTensorView x, double beta, TensorView y) {
  constexpr const char* kName = "AddScaled";
  const ElementType type = detail::CommonType(kName, {x, y});
  std::tie(x, y) = CellByCell(kName, x, y);
  WithAnyType(type, [&]<class T>() {
    using Real = ValueOf<T>;
    const auto result = y.As<T>();
    const auto input = In(x.As<T>(), "x");
    const Domain cells = Over(result, "y");
    if (beta != 0)
      return Map(kName, cells, AddScaledOp<Real>{static_cast<Real>(alpha), static_cast<Real>(beta)}, InOut(result),
                 input);
    Map(kName, cells, ScaleOp<Real>{static_cast<Real>(alpha)}, Out(result), input);
  });
}

void Convert(ConstTensorView x, TensorView y) {
  std::tie(x, y) = CellByCell("Convert", x, y);
  WithStorage(x.type(), [&]<class T>() { Map("Convert", Over(y, "y"), AssignOp{}, Out(y), In(x.As<T>(), "x")); });
}

void SwapContents(TensorView x, TensorView y) {
  constexpr const char* kName = "SwapContents";
  const ElementType type = CommonReal(kName, {x, y});
  std::tie(x, y) = CellByCell(kName, x, y);
  WithReal(type, [&]<class T>() { Map(kName, Over(y, "y"), SwapOp{}, InOut(x.As<T>(), "x"), InOut(y.As<T>())); });
}

void MulRowsVec(ConstTensorView scale, TensorView y) {
  detail::CheckVectorFor("MulRowsVec", "the scale", scale, y.rows(), y);
  WithReal(CommonReal("MulRowsVec", {scale, y}), [&]<class T>() {
    Map("MulRowsVec", Over(y), MultiplyByOp{}, InOut(y.As<T>()), PerRow(DenseVector(scale.As<T>(), y).data()));
  });
}

void MulColsVec(ConstTensorView scale, TensorView y) {
  detail::CheckVectorFor("MulColsVec", "the scale", scale, y.cols(), y);
  WithReal(CommonReal("MulColsVec", {scale, y}), [&]<class T>() {
    if (y.Bytes() > 0)
      Map("MulColsVec", Over(y), MultiplyByOp{}, InOut(y.As<T>()), PerColumn(DenseVector(scale.As<T>(), y)));
  });
}

void Exp(ConstTensorView x, TensorView y) { Apply("Exp", ExpOp{}, x, y); }
void Log(ConstTensorView x, TensorView y) { Apply("Log", LogOp{}, x, y); }
void LogOneMinus(ConstTensorView x, TensorView y) { Apply("LogOneMinus", LogOneMinusOp{}, x, y); }

}  // namespace senone
