#pragma once

#include <cstdint>

#include "cudamatrix/ops/products.h"
#include "cudamatrix/packed/cu-packed-matrix.h"

// Copies between packed matrices, and to and from full ones. The target already has the size of the source.

namespace senone {

/// Copies within a device or between two, in one precision or from one to the other.
template <class From, class To>
void CopyFromPacked(const CuPackedMatrix<From>& from, CuPackedMatrix<To>& to);

/// The same, under the name that Kaldi has for the way back to the host.
template <class From, class To>
void CopyToPacked(const CuPackedMatrix<From>& from, CuPackedMatrix<To>& to) {
  CopyFromPacked(from, to);
}

/// Which side of a full matrix's diagonal a packed one is made from.
enum SpCopyType : uint8_t { kTakeLower, kTakeUpper, kTakeMean };

/// A triangular matrix that takes the upper side gets its transpose.
template <class T>
void CopyFromMat(ConstTensorView from, SpCopyType side, CuPackedMatrix<T>& to);

/// Fills both sides of the diagonal.
template <class T>
void CopyToMat(const CuSpMatrix<T>& from, TensorView to);

/// to = op(from), with zeros on the other side of the diagonal.
template <class T>
void CopyToMat(const CuTpMatrix<T>& from, MatrixTransposeType op, TensorView to);

}  // namespace senone
