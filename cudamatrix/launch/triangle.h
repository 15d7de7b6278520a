#pragma once

#include <cstdint>
#include <numeric>

#include "cudamatrix/launch/dispatch.h"
#include "cudamatrix/launch/triangle-cpu.h"
#include "cudamatrix/packed/cu-packed-matrix.h"
#ifdef __CUDACC__
#include "cudamatrix/launch/short-product-gpu.cuh"
#include "cudamatrix/launch/triangle-gpu.cuh"
#endif

// The launchers for packed matrices. Their callers have checked shapes and devices.

namespace senone {

/// For the profile: how many triangles of this size are read or written, and the arithmetic for each cell.
struct TriangleCost {
  int passes;
  int flops = 0;
};

template <class T>
OpCost PackedCost(const char* name, const CuPackedMatrix<T>& matrix, TriangleCost cost) {
  const auto cells = static_cast<double>(matrix.size());
  return {name, cells * sizeof(T) * cost.passes, cells * cost.flops};
}

inline namespace SENONE_LAUNCHERS {

/// Calls `work(launchers)` with the launchers of the matrix's device, unless the matrix is empty.
template <class T, class Work>
void LaunchOnTriangle(const OpCost& cost, const CuPackedMatrix<T>& matrix, const Work& work) {
  if (matrix.rows() == 0) return;
  Device& device = *matrix.device();
  device.Launch(cost, [&] {
    if (!device.properties().is_gpu) return work(detail::TrianglesOnCpu{device, matrix.rows()});
    SENONE_ON_GPU(cost.name, work(detail::TrianglesOnGpu(cost.name, device, matrix.rows())));
  });
}

/// Sets each cell of `out` to `op(row, col, values...)`, with that cell's value in each of `in`. `out` may be one of
/// them.
template <class Op, class T, class... Inputs>
void MapTriangle(const OpCost& cost, const Op& op, CuPackedMatrix<T>& out, const Inputs&... in) {
  LaunchOnTriangle(cost, out, [&](const auto& launchers) { launchers.Map(op, out.data(), in.data()...); });
}

/// The sum of `op(row, col, values...)` over the cells, in a fixed order. It waits for the device.
template <class Op, class T, class... Inputs>
double SumTriangle(const OpCost& cost, const Op& op, const CuPackedMatrix<T>& first, const Inputs&... rest) {
  // The device writes its partial sums straight to the host's memory, which saves a kernel and a copy.
  const auto memory = first.device()->StagingMemory().Allocate(kMostTriangleSums * sizeof(double));
  auto* sums = reinterpret_cast<double*>(memory.get());
  int64_t count = 0;
  LaunchOnTriangle(cost, first, [&](const auto& launchers) {
    count = launchers.template Sum<T>(op, sums, first.data(), rest.data()...);
  });
  first.device()->Synchronize();
  return std::accumulate(sums, sums + count, 0.0);
}

/// Sets cell (row, col) of `out` to `op(full[row][col], full[col][row])`.
template <class Op, class T>
void FoldIntoTriangle(const OpCost& cost, const Op& op, MatrixView<const T> full, CuPackedMatrix<T>& out) {
  LaunchOnTriangle(cost, out,
                   [&](const auto& launchers) { launchers.Fold(op, full.data(), full.stride(), out.data()); });
}

/// Writes all of `full`: the diagonal of `packed`, and on each side of it the other values or zeros.
template <class T>
void UnfoldTriangle(const OpCost& cost, const CuPackedMatrix<T>& packed, FilledSides sides, MatrixView<T> full) {
  LaunchOnTriangle(cost, packed,
                   [&](const auto& launchers) { launchers.Unfold(packed.data(), sides, full.data(), full.stride()); });
}

/// Calls `finish(row, product)` for each row of the product of a symmetric matrix and `x`. The triangle is read once,
/// and all of `x` has been read before the first call.
template <class T, class Finish>
void MultiplySymmetric(const OpCost& cost, const CuSpMatrix<T>& matrix, const T* x, const Finish& finish) {
  LaunchOnTriangle(cost, matrix, [&](const auto& launchers) { launchers.Multiply(matrix.data(), x, finish); });
}

/// On a GPU only: sets `finish.y[i]` to `finish.Updated(i, product)` for each cell i of the triangle of x x'.
template <class T, class Finish>
void MultiplyShortByTranspose(const OpCost& cost, Device& device, [[maybe_unused]] const StridedMatrix<T>& x,
                              [[maybe_unused]] const Finish& finish) {
  device.Launch(cost, [&] { SENONE_ON_GPU(cost.name, detail::LaunchShortProduct(cost.name, device, x, finish)); });
}

}  // namespace SENONE_LAUNCHERS
}  // namespace senone
