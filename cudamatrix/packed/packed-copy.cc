#include "cudamatrix/packed/packed-copy.h"

#include "cudamatrix/launch/triangle.h"
#include "cudamatrix/packed/operand-checks.h"

namespace senone {
namespace {

template <class To>
struct ConvertOp {
  template <class From>
  SENONE_HOST_DEVICE To operator()(int64_t /*row*/, int64_t /*col*/, From x) const {
    return static_cast<To>(x);
  }
};

template <class T>
struct TakeLowerOp {
  const T* full;
  int64_t stride;
  SENONE_HOST_DEVICE T operator()(int64_t row, int64_t col) const { return full[row * stride + col]; }
};

struct TakeUpperOp {
  template <class T>
  SENONE_HOST_DEVICE T operator()(T /*lower*/, T upper) const {
    return upper;
  }
};

struct TakeMeanOp {
  template <class T>
  SENONE_HOST_DEVICE T operator()(T lower, T upper) const {
    return lower / 2 + upper / 2;
  }
};

template <class T>
void Unfold(const CuPackedMatrix<T>& from, FilledSides sides, TensorView to) {
  OperandChecks("CopyToMat", "the source", from).Square("the target", to);
  UnfoldTriangle(PackedCost("CopyToMat", from, {.passes = 3}), from, sides, to.As<T>());
}

}  // namespace

template <class From, class To>
void CopyFromPacked(const CuPackedMatrix<From>& from, CuPackedMatrix<To>& to) {
  OperandChecks("CopyFromPacked", "the target", to).SameRows("the source", from.rows());
  if constexpr (std::is_same_v<From, To>) {
    if (&from != &to) Copy(from.values(), to.values());
  } else {
    CuPackedMatrix<From> moved(*to.device(), from.device() == to.device() ? 0 : from.rows(), Contents::kUndefined);
    if (moved.rows() > 0) Copy(from.values(), moved.values());
    const OpCost cost{"CopyFromPacked", static_cast<double>(to.size()) * (sizeof(From) + sizeof(To))};
    MapTriangle(cost, ConvertOp<To>{}, to, moved.rows() > 0 ? moved : from);
  }
}

template <class T>
void CopyFromMat(ConstTensorView from, SpCopyType side, CuPackedMatrix<T>& to) {
  OperandChecks("CopyFromMat", "the target", to).Square("the source", from);
  const MatrixView<const T> full = from.As<T>();
  const OpCost cost = PackedCost("CopyFromMat", to, {.passes = side == kTakeMean ? 3 : 2});
  if (side == kTakeLower) return MapTriangle(cost, TakeLowerOp<T>{full.data(), full.stride()}, to);
  if (side == kTakeUpper) return FoldIntoTriangle(cost, TakeUpperOp{}, full, to);
  FoldIntoTriangle(cost, TakeMeanOp{}, full, to);
}

template <class T>
void CopyToMat(const CuSpMatrix<T>& from, TensorView to) {
  Unfold(from, {.below = true, .above = true}, to);
}

template <class T>
void CopyToMat(const CuTpMatrix<T>& from, MatrixTransposeType op, TensorView to) {
  Unfold(from, {.below = op == kNoTrans, .above = op == kTrans}, to);
}

#define SENONE_INSTANTIATE(T)                                                      \
  template void CopyFromPacked(const CuPackedMatrix<float>&, CuPackedMatrix<T>&);  \
  template void CopyFromPacked(const CuPackedMatrix<double>&, CuPackedMatrix<T>&); \
  template void CopyFromMat(ConstTensorView, SpCopyType, CuPackedMatrix<T>&);      \
  template void CopyToMat(const CuSpMatrix<T>&, TensorView);                       \
  template void CopyToMat(const CuTpMatrix<T>&, MatrixTransposeType, TensorView)
SENONE_INSTANTIATE(float);
SENONE_INSTANTIATE(double);

}  // namespace senone
