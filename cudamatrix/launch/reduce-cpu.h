#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/launch/sums.h"
#include "cudamatrix/scalar-math.h"

namespace senone::detail {

template <int kLanes, class Real>
Real AddUpLanes(std::array<Real, kLanes> lanes) {
  if constexpr (kLanes == 1) {
    return lanes[0];
  } else {
    std::array<Real, kLanes / 2> half{};
#pragma omp simd
    for (int i = 0; i < kLanes / 2; ++i) half[i] = lanes[i] + lanes[i + kLanes / 2];
    return AddUpLanes<kLanes / 2, Real>(half);
  }
}

/// Sums as many whole runs of kLanes cells as lie between `col` and `end`, and moves `col` past them.
template <int kLanes, class Real, class Op, class... Rows>
Real SumInLanes(const Op& op, int64_t& col, int64_t end, const Rows&... rows) {
  if (end - col < kLanes) return 0;
  std::array<Real, kLanes> lanes{};
  for (; end - col >= kLanes; col += kLanes) {
#pragma omp simd
    for (int i = 0; i < kLanes; ++i) op(lanes[i], rows.Get(col + i)...);
  }
  return AddUpLanes<kLanes, Real>(lanes);
}

template <class Real, class Op, class... Rows>
Real SumRun(const Op op, int64_t col, int64_t end, const Rows... rows) {
  // Several vectors of sums hide the latency of an addition.
  Real sum = SumInLanes<256 / sizeof(Real), Real>(op, col, end, rows...);
  sum += SumInLanes<32 / sizeof(Real), Real>(op, col, end, rows...);
  for (; col < end; ++col) op(sum, rows.Get(col)...);
  return sum;
}

template <class Real, class Op, class Finish, class... Operands>
void SumRowsOnCpu(const Domain& domain, const Op& op, const Finish& finish, const Operands&... operands) {
  constexpr int64_t kPartCols = 16384;
  const int64_t parts = Max<int64_t>(CeilDiv(domain.cols, kPartCols), 1);
  Real* partial = parts == 1 ? nullptr : PartialSums<Real, 1>::Allocate(*domain.device, domain.rows, parts, 1).values;
  ParallelFor(domain.rows * parts, domain.Cells(), [&](int64_t task) {
    const int64_t row = parts == 1 ? task : task / parts;
    const int64_t begin = (task - row * parts) * kPartCols;
    const Real sum = SumRun<Real>(op, begin, Min(begin + kPartCols, domain.cols), operands.Open({row, 0})...);
    if (parts == 1) return finish(sum, 0, row);
    partial[task] = sum;
  });
  for (int64_t row = 0; row < domain.rows && parts > 1; ++row) {
    finish(static_cast<Real>(std::accumulate(partial + row * parts, partial + (row + 1) * parts, 0.0)), 0, row);
  }
}

}  // namespace senone::detail
