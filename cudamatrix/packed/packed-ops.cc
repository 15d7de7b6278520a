#include "cudamatrix/packed/packed-ops.h"

#include <cmath>

#include "cudamatrix/launch/map.h"
#include "cudamatrix/launch/reduce.h"
#include "cudamatrix/launch/triangle.h"
#include "cudamatrix/ops/elementwise.h"
#include "cudamatrix/packed/operand-checks.h"

namespace senone {
namespace {

/// The values with their padding, a size that wide accesses divide.
template <class Packed>
auto Padded(Packed& a) {
  return VectorView(*a.device(), a.data(), AlignedStride(a.size()));
}

/// An operand whose column i is the address of diagonal value i.
template <class T>
struct DiagonalCells : ComputedOperand {
  T* packed;

  explicit DiagonalCells(T* values) : packed(values) {}
  SENONE_HOST_DEVICE DiagonalCells Open(Place /*place*/) const { return *this; }
  SENONE_HOST_DEVICE T* Get(int64_t col) const { return packed + PackedSize(col) + col; }
};

template <class T>
Domain DiagonalOf(const CuPackedMatrix<T>& a) {
  return {a.device(), 1, a.rows()};
}

template <class T>
struct UpdateDiagonalOp {
  static constexpr int kFlops = 2;
  T scale;
  T offset;
  SENONE_HOST_DEVICE void operator()(T* cell) const { *cell = scale == 0 ? offset : scale * *cell + offset; }
};

template <class T>
void UpdateDiagonal(const char* name, double scale, double offset, CuPackedMatrix<T>& a) {
  Map(name, DiagonalOf(a), UpdateDiagonalOp<T>{static_cast<T>(scale), static_cast<T>(offset)}, DiagonalCells(a.data()));
}

template <class T>
struct UnitOp {
  SENONE_HOST_DEVICE T operator()(int64_t row, int64_t col) const {
    return static_cast<int32_t>(row) == static_cast<int32_t>(col) ? 1 : 0;  // Narrow numbers compare in fewer lanes.
  }
};

struct TraceOp {
  static constexpr int kFlops = 1;
  template <class T>
  SENONE_HOST_DEVICE void operator()(double& sum, const T* cell) const {
    sum += *cell;
  }
};

struct LogDetOp {
  static constexpr int kFlops = 2;
  template <class T>
  SENONE_HOST_DEVICE void operator()(double& sum, const T* cell) const {
    sum += Log(std::fabs(static_cast<double>(*cell)));
  }
};

}  // namespace

template <class T>
void SetUnit(CuPackedMatrix<T>& a) {
  MapTriangle(PackedCost("SetUnit", a, {.passes = 1}), UnitOp<T>{}, a);
}

template <class T>
void Scale(double alpha, CuPackedMatrix<T>& a) {
  if (alpha == 0) return SetZero(a);
  AddScaled(alpha, Padded(a), 0, Padded(a));
}

template <class T>
void AddPacked(double alpha, const CuPackedMatrix<T>& a, double beta, CuPackedMatrix<T>& b) {
  OperandChecks("AddPacked", "b", b).Packed("a", a);
  AddScaled(alpha, Padded(a), beta, Padded(b));
}

template <class T>
void SetDiag(double value, CuPackedMatrix<T>& a) {
  UpdateDiagonal("SetDiag", 0, value, a);
}

template <class T>
void ScaleDiag(double alpha, CuPackedMatrix<T>& a) {
  UpdateDiagonal("ScaleDiag", alpha, 0, a);
}

template <class T>
void AddToDiag(double value, CuPackedMatrix<T>& a) {
  UpdateDiagonal("AddToDiag", 1, value, a);
}

template <class T>
double Trace(const CuPackedMatrix<T>& a) {
  return MapReduce<double>("Trace", DiagonalOf(a), TraceOp{}, DiagonalCells(a.data()));
}

template <class T>
double LogDet(const CuTpMatrix<T>& a) {
  return MapReduce<double>("LogDet", DiagonalOf(a), LogDetOp{}, DiagonalCells(a.data()));
}

#define SENONE_INSTANTIATE(T)                                                            \
  template void SetUnit(CuPackedMatrix<T>&);                                             \
  template void Scale(double, CuPackedMatrix<T>&);                                       \
  template void AddPacked(double, const CuPackedMatrix<T>&, double, CuPackedMatrix<T>&); \
  template void SetDiag(double, CuPackedMatrix<T>&);                                     \
  template void ScaleDiag(double, CuPackedMatrix<T>&);                                   \
  template void AddToDiag(double, CuPackedMatrix<T>&);                                   \
  template double Trace(const CuPackedMatrix<T>&);                                       \
  template double LogDet(const CuTpMatrix<T>&)
SENONE_INSTANTIATE(float);
SENONE_INSTANTIATE(double);

}  // namespace senone
