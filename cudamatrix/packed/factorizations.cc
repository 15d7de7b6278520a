#include "cudamatrix/packed/factorizations.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "cudamatrix/error.h"
#include "cudamatrix/ops/overlap.h"
#include "cudamatrix/ops/rearrange.h"
#include "cudamatrix/ops/reductions.h"
#include "cudamatrix/packed/operand-checks.h"
#include "cudamatrix/packed/packed-copy.h"
#include "cudamatrix/packed/scratch.h"
#include "cudamatrix/solver.h"

namespace senone {
namespace {

template <class T>
ScratchMatrix FullScratch(const char* name, const CuPackedMatrix<T>& a) {
  return {name, *a.device(), ElementTypeOf<T>(), a.rows(), a.rows()};
}

/// For error messages. Throws if a value is not finite.
template <class T>
std::vector<T> FiniteValues(const char* name, const CuPackedMatrix<T>& a) {
  std::vector<T> values = CopyToHost(a.values());
  const auto bad = std::ranges::find_if(values, [](T value) { return !std::isfinite(value); });
  if (bad == values.end()) return values;
  const TriangleCell cell = TriangleCellAt(bad - values.begin());
  throw Error(fmt::format("{}: the {} matrix holds {} at ({}, {})", name, ShapeText(a.rows(), a.rows()), *bad, cell.row,
                          cell.col));
}

struct UpperFactor {
  ScratchMatrix matrix;
  double log_det;
};

/// The u for which s = u'u.
template <class T>
UpperFactor Factorize(const char* name, const CuSpMatrix<T>& s) {
  Device& device = *s.device();
  ScratchMatrix u = FullScratch(name, s);
  const CuVector<int32_t> status(device, 1, Contents::kUndefined);
  const MemoryPool::Block staging = device.StagingMemory().Allocate(sizeof(int32_t));
  auto* failed_rows = reinterpret_cast<int32_t*>(staging.get());
  CopyToMat(s, u);
  device.solver().Cholesky(name, u, status.data());
  // The sum's wait serves this copy too. A NaN that the library let through has spread to the diagonal.
  Copy(status, VectorView(Device::Cpu(), failed_rows, 1), CopyMode::kQueued);
  const double log_det = SumLogDiag(u);
  if (*failed_rows == 0 && std::isfinite(log_det)) return {std::move(u), log_det};

  FiniteValues(name, s);
  const int64_t block = *failed_rows > 0 ? *failed_rows : s.rows();
  throw Error(fmt::format("{}: the {} matrix is not positive definite, as its leading {} block shows", name,
                          ShapeText(s.rows(), s.rows()), ShapeText(block, block)));
}

/// The transpose of a matrix that has an inverse.
template <class T>
ScratchMatrix InvertibleUpper(const char* name, const CuTpMatrix<T>& a) {
  if (!std::isfinite(LogDet(a))) {
    const std::vector<T> values = FiniteValues(name, a);
    int64_t row = 0;
    while (row + 1 < a.rows() && values[PackedSize(row) + row] != 0) ++row;
    throw Error(fmt::format("{0}: the {1} matrix is singular: it holds 0 at ({2}, {2})", name,
                            ShapeText(a.rows(), a.rows()), row));
  }
  ScratchMatrix u = FullScratch(name, a);
  CopyToMat(a, kTrans, u);
  return u;
}

/// `vectors` may be null.
template <class T>
void Decompose(const CuSpMatrix<T>& s, TensorView values, const TensorView* vectors) {
  const OperandChecks check("Eig", "s", s);
  check.Vector("values", values);
  if (vectors != nullptr) check.Square("vectors", *vectors);
  if (vectors != nullptr) detail::CheckApart("Eig", values, *vectors);
  if (s.rows() == 0) return;
  // The libraries promise nothing for a NaN, not even to stop.
  if (!std::isfinite(Sum(s.values()))) FiniteValues("Eig", s);

  Device& device = *s.device();
  const ScratchMatrix rows = FullScratch("Eig", s);
  const ScratchMatrix found("Eig", device, ElementTypeOf<T>(), 1, s.rows());
  const CuVector<int32_t> status(device, 1, Contents::kUndefined);
  CopyToMat(s, rows);
  device.solver().Eig("Eig", rows, vectors != nullptr, found, status.data());
  if (const int32_t code = CopyToHost(status).front(); code != 0) {
    throw Error(fmt::format("Eig: no convergence for the {} matrix (status {})", ShapeText(s.rows(), s.rows()), code));
  }
  Copy(found.As<T>(), values.As<T>());
  if (vectors != nullptr) Transpose(rows, *vectors);
}

}  // namespace

template <class T>
void Cholesky(const CuSpMatrix<T>& s, CuTpMatrix<T>& factor) {
  OperandChecks("Cholesky", "s", s).Packed("the factor", factor);
  if (s.rows() > 0) CopyFromMat(Factorize("Cholesky", s).matrix, kTakeUpper, factor);
}

template <class T>
void Invert(CuSpMatrix<T>& s) {
  if (s.rows() == 0) return;
  const ScratchMatrix u = Factorize("Invert", s).matrix;
  s.device()->solver().InvertFromCholesky("Invert", u);
  CopyFromMat(u, kTakeUpper, s);
}

template <class T>
void Invert(CuTpMatrix<T>& a) {
  if (a.rows() == 0) return;
  const ScratchMatrix u = InvertibleUpper("Invert", a);
  a.device()->solver().InvertTriangle("Invert", u);
  CopyFromMat(u, kTakeUpper, a);
}

template <class T>
void InvertFromCholesky(const CuTpMatrix<T>& factor, CuSpMatrix<T>& inverse) {
  OperandChecks("InvertFromCholesky", "the factor", factor).Packed("the inverse", inverse);
  if (factor.rows() == 0) return;
  const ScratchMatrix u = InvertibleUpper("InvertFromCholesky", factor);
  factor.device()->solver().InvertFromCholesky("InvertFromCholesky", u);
  CopyFromMat(u, kTakeUpper, inverse);
}

template <class T>
double LogDet(const CuSpMatrix<T>& s) {
  return s.rows() == 0 ? 0 : 2 * Factorize("LogDet", s).log_det;
}

template <class T>
void Eig(const CuSpMatrix<T>& s, TensorView values, TensorView vectors) {
  Decompose(s, values, &vectors);
}

template <class T>
void Eig(const CuSpMatrix<T>& s, TensorView values) {
  Decompose(s, values, nullptr);
}

#define SENONE_INSTANTIATE(T)                                             \
  template void Cholesky(const CuSpMatrix<T>&, CuTpMatrix<T>&);           \
  template void Invert(CuSpMatrix<T>&);                                   \
  template void Invert(CuTpMatrix<T>&);                                   \
  template void InvertFromCholesky(const CuTpMatrix<T>&, CuSpMatrix<T>&); \
  template double LogDet(const CuSpMatrix<T>&);                           \
  template void Eig(const CuSpMatrix<T>&, TensorView, TensorView);        \
  template void Eig(const CuSpMatrix<T>&, TensorView)
SENONE_INSTANTIATE(float);
SENONE_INSTANTIATE(double);

}  // namespace senone
