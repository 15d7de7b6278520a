#include <string>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/reduce.h"
#include "cudamatrix/ops/blend.h"
#include "cudamatrix/ops/products.h"

// These products use each value of the matrix once, so memory bounds them, and the launchers do as well as BLAS.

namespace senone {
namespace {

using detail::CheckVectorFor;
using detail::CommonReal;
using detail::DenseVector;

template <class Real>
struct OuterOp {
  static constexpr int kFlops = 2;
  Real alpha;
  SENONE_HOST_DEVICE void operator()(Real& m, Real x, Real y) const { m = alpha * x * y; }
};

template <class Real>
struct AddOuterOp {
  static constexpr int kFlops = 4;
  Real alpha;
  Real beta;
  SENONE_HOST_DEVICE void operator()(Real& m, Real x, Real y) const { m = alpha * x * y + beta * m; }
};

/// Along a row, each value of x `count` times over, or all of x again and again.
template <class T, bool kEach>
struct Repeating : GatheredOperand {
  const T* data;
  int64_t stride;
  uint32_t count;
  /// Multiplying by it divides by `count`, exactly while col * count is below 2^32.
  uint64_t reciprocal = CeilDiv(uint64_t{1} << 32U, count);

  SENONE_HOST_DEVICE Repeating Open(Place place) const {
    return {{}, data + place.row * stride, stride, count, reciprocal};
  }
  SENONE_HOST_DEVICE T Get(int64_t col) const {
    const auto run = static_cast<uint32_t>(static_cast<uint32_t>(col) * reciprocal >> 32U);
    return data[kEach ? run : static_cast<uint32_t>(col) - run * count];
  }
};

}  // namespace

void AddMatVec(double alpha, ConstTensorView m, MatrixTransposeType op_m, ConstTensorView x, double beta,
               TensorView y) {
  constexpr const char* kName = "AddMatVec";
  CheckVectorFor(kName, "x", x, op_m == kTrans ? m.rows() : m.cols(), m);
  CheckVectorFor(kName, "y", y, op_m == kTrans ? m.cols() : m.rows(), m);
  WithReal(CommonReal(kName, {m, x, y}), [&]<class T>() {
    const DenseVector values(x.As<T>(), y);
    detail::BlendSumsInto(alpha, m, beta, y.As<T>(), [&](const auto& finish) {
      if (op_m == kTrans)
        return SumColumns<T>(kName, Over(m), AccumulateOp{}, finish, In(m.As<T>()), PerRow(values.data()));
      SumRows<T>(kName, Over(m), AccumulateOp{}, finish, In(m.As<T>()),
                 PerColumn(VectorView(*m.device(), values.data(), values.size())));
    });
  });
}

void AddVecVec(double alpha, ConstTensorView x, ConstTensorView y, double beta, TensorView m) {
  constexpr const char* kName = "AddVecVec";
  CheckVectorFor(kName, "x", x, m.rows(), m);
  CheckVectorFor(kName, "y", y, m.cols(), m);
  WithReal(CommonReal(kName, {x, y, m}), [&]<class T>() {
    if (m.Bytes() == 0) return;
    const DenseVector down(x.As<T>(), m);
    const DenseVector across(y.As<T>(), m);
    const auto run = [&](const auto& op, const auto& result) {
      Map(kName, Over(m), op, result, PerRow(down.data()), PerColumn(across));
    };
    if (beta == 0) return run(OuterOp<T>{static_cast<T>(alpha)}, Out(m.As<T>()));
    run(AddOuterOp<T>{static_cast<T>(alpha), static_cast<T>(beta)}, InOut(m.As<T>()));
  });
}

void RowOuterProduct(ConstTensorView x, ConstTensorView y, TensorView out) {
  constexpr const char* kName = "RowOuterProduct";
  if (x.rows() != y.rows()) ThrowMisfit(kName, "x", x.rows(), x.cols(), "y", y.rows(), y.cols());
  const int64_t cols = detail::SaturatedProduct(x.cols(), y.cols());
  if (out.rows() != x.rows() || out.cols() != cols)
    ThrowMisfit(kName, "the product", x.rows(), cols, "the result", out.rows(), out.cols());
  detail::CheckApart(kName, x, out);
  detail::CheckApart(kName, y, out);
  WithReal(CommonReal(kName, {x, y, out}), [&]<class T>() {
    if (detail::GoesByRow(y) && out.cols() < UINT32_MAX / y.cols()) {
      const auto run = static_cast<uint32_t>(y.cols());
      return Map(kName, Over(out), MultiplyOp{}, Out(out.As<T>()),
                 Repeating<T, true>{{}, x.As<T>().data(), x.stride(), run},
                 Repeating<T, false>{{}, y.As<T>().data(), y.stride(), run});
    }
    Map(kName, Domain{out.device(), x.cols(), y.cols()}.Repeated(out.rows()), MultiplyOp{},
        By(SliceOfRow{y.cols()}, Out(out.As<T>())), PerRow(x.As<T>().data(), x.stride()), PerSegment(y.As<T>()));
  });
}

}  // namespace senone
