#include "cudamatrix/packed/packed-products.h"

#include "cudamatrix/launch/triangle.h"
#include "cudamatrix/ops/arguments.h"
#include "cudamatrix/packed/operand-checks.h"
#include "cudamatrix/packed/packed-ops.h"
#include "cudamatrix/packed/scratch.h"
#include "cudamatrix/solver.h"

namespace senone {
namespace {

template <class T>
struct OuterProduct {
  const T* x;
  SENONE_HOST_DEVICE T operator()(int64_t row, int64_t col) const { return x[row] * x[col]; }
};

template <class T>
struct FullMatrix {
  const T* values;
  int64_t stride;
  SENONE_HOST_DEVICE T operator()(int64_t row, int64_t col) const { return values[row * stride + col]; }
};

/// alpha source + beta s, where s is an operand unless beta is 0.
template <class T, class Source>
struct UpdateOp {
  T alpha;
  Source source;
  T beta;
  SENONE_HOST_DEVICE T operator()(int64_t row, int64_t col) const { return alpha * source(row, col); }
  SENONE_HOST_DEVICE T operator()(int64_t row, int64_t col, T s) const { return (*this)(row, col) + beta * s; }
};

/// `cost` is that of the source alone.
template <class T, class Source>
void Update(const char* name, TriangleCost cost, double alpha, const Source& source, double beta, CuSpMatrix<T>& s) {
  const UpdateOp<T, Source> op{static_cast<T>(alpha), source, static_cast<T>(beta)};
  if (beta == 0) return MapTriangle(PackedCost(name, s, {cost.passes + 1, cost.flops + 1}), op, s);
  MapTriangle(PackedCost(name, s, {cost.passes + 2, cost.flops + 3}), op, s, s);
}

template <class X, class T>
void UpdateFromFull(double alpha, MatrixView<X> full, double beta, CuSpMatrix<T>& s) {
  Update("AddMat2.finish", {.passes = 1}, alpha, FullMatrix<X>{full.data(), full.stride()}, beta, s);
}

template <class T>
struct UpdateVectorOp {
  T alpha;
  T beta;
  T* y;
  SENONE_HOST_DEVICE T Updated(int64_t index, T product) const {
    return alpha * product + (beta == 0 ? 0 : beta * y[index]);
  }
  SENONE_HOST_DEVICE void operator()(int64_t index, T product) const { y[index] = Updated(index, product); }
};

/// With more terms in each sum than this, a library's product is faster.
constexpr int64_t kMostShortProductTerms = 128;

template <class X, class T>
void UpdateFromShort(double alpha, MatrixView<const X> x, MatrixTransposeType op, double beta, CuSpMatrix<T>& s) {
  const auto terms = static_cast<int32_t>(op == kTrans ? x.rows() : x.cols());
  const StridedMatrix<X> factor{x.data(), static_cast<int32_t>(s.rows()), terms, op == kTrans ? 1 : x.stride(),
                                op == kTrans ? x.stride() : 1};
  MultiplyShortByTranspose(PackedCost("AddMat2", s, {beta == 0 ? 1 : 2, 2 * terms}), *s.device(), factor,
                           UpdateVectorOp<T>{static_cast<T>(alpha), static_cast<T>(beta), s.data()});
}

/// A value off the diagonal stands for two cells.
struct TraceTermOp {
  template <class T>
  SENONE_HOST_DEVICE T operator()(int64_t row, int64_t col, T a, T b) const {
    return col < row ? 2 * a * b : a * b;
  }
};

}  // namespace

template <class T>
void AddVec2(double alpha, ConstTensorView x, double beta, CuSpMatrix<T>& s) {
  OperandChecks("AddVec2", "s", s).Vector("x", x);
  const detail::DenseVector dense_x(x.As<T>(), s.values());
  Update("AddVec2", {.passes = 0, .flops = 1}, alpha, OuterProduct<T>{dense_x.data()}, beta, s);
}

template <class T>
void AddMat2(double alpha, ConstTensorView x, MatrixTransposeType op, double beta, CuSpMatrix<T>& s) {
  const bool fits = (op == kTrans ? x.cols() : x.rows()) == s.rows();
  OperandChecks("AddMat2", "s", s).View(op == kTrans ? "the x of x'x" : "the x of xx'", x, fits, /*may_widen=*/true);
  if (x.Bytes() == 0) return Scale(beta, s);
  if (s.device()->properties().is_gpu && (op == kTrans ? x.rows() : x.cols()) <= kMostShortProductTerms) {
    if (x.type() == ElementType::kFloat) return UpdateFromShort(alpha, x.As<float>(), op, beta, s);
    return UpdateFromShort(alpha, x.As<T>(), op, beta, s);
  }
  const ScratchMatrix product("AddMat2", *s.device(), x.type(), s.rows(), s.rows());
  s.device()->solver().MultiplyByTranspose("AddMat2", x, op, product);
  if (x.type() == ElementType::kFloat) return UpdateFromFull(alpha, product.As<float>(), beta, s);
  UpdateFromFull(alpha, product.As<T>(), beta, s);
}

template <class T>
void AddSpVec(double alpha, const CuSpMatrix<T>& s, ConstTensorView x, double beta, TensorView y) {
  const OperandChecks check("AddSpVec", "s", s);
  check.Vector("x", x);
  check.Vector("y", y);
  const detail::DenseVector dense_x(x.As<T>());
  const detail::DenseVector dense_y(y.As<T>(), s.values(), beta != 0);
  MultiplySymmetric(PackedCost("AddSpVec", s, {.passes = 1, .flops = 4}), s, dense_x.data(),
                    UpdateVectorOp<T>{static_cast<T>(alpha), static_cast<T>(beta), dense_y.data()});
  dense_y.WriteBack();
}

template <class T>
double TraceSpSp(const CuSpMatrix<T>& a, const CuSpMatrix<T>& b) {
  OperandChecks("TraceSpSp", "b", b).Packed("a", a);
  return SumTriangle(PackedCost("TraceSpSp", a, {.passes = 2, .flops = 3}), TraceTermOp{}, a, b);
}

#define SENONE_INSTANTIATE(T)                                                                  \
  template void AddVec2(double, ConstTensorView, double, CuSpMatrix<T>&);                      \
  template void AddMat2(double, ConstTensorView, MatrixTransposeType, double, CuSpMatrix<T>&); \
  template void AddSpVec(double, const CuSpMatrix<T>&, ConstTensorView, double, TensorView);   \
  template double TraceSpSp(const CuSpMatrix<T>&, const CuSpMatrix<T>&)
SENONE_INSTANTIATE(float);
SENONE_INSTANTIATE(double);

}  // namespace senone
