#pragma once

#include <algorithm>
#include <cstdint>

#include "cudamatrix/launch/gpu-cursor.cuh"
#include "cudamatrix/launch/sums.h"

// Neighbouring threads, the lanes, share a row and walk along it.

namespace senone::detail {

/// Adds N cells of a row to `sum`.
template <int N, class Real, class Op, class... Operands>
__device__ __forceinline__ void AddGroup(Real& sum, int64_t row, int64_t col, const Op& op,
                                         const Operands&... operands) {
  [&](auto&&... cursors) {
    (cursors.Fetch(0, {row, 0}), ...);
#pragma unroll
    for (int i = 0; i < N; ++i) op(sum, cursors.Get(0, i)...);
  }(GpuCursor<Operands, N, 1>(operands, 0, col)...);
}

/// The first lane of each row gets its total.
template <class Real>
__device__ __forceinline__ Real AddUpRow(Real own) {
  for (unsigned distance = min(blockDim.x, kWarpSize) / 2; distance > 0; distance /= 2)
    own += __shfl_xor_sync(~0U, own, static_cast<int>(distance));
  if (blockDim.x <= kWarpSize) return own;
  __shared__ Real warps[kBlockThreads / kWarpSize];
  const unsigned warp = (threadIdx.y * blockDim.x + threadIdx.x) / kWarpSize;
  if (threadIdx.x % kWarpSize == 0) warps[warp] = own;
  __syncthreads();
  for (unsigned i = 1; threadIdx.x == 0 && i < blockDim.x / kWarpSize; ++i) own += warps[warp + i];
  return own;
}

/// The grid's x counts blocks of rows, and its y the parts that share a row.
template <int N, int kLoads, class Real, class Op, class Finish, class... Operands>
__global__ void __launch_bounds__(kBlockThreads)
    SumRowsKernel(int64_t rows, int64_t cols, Real* partial, uint32_t* counters, Op op, Finish finish,
                  Operands... operands) {
  AwaitEarlierKernels();
  const int64_t row = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  const int64_t lane = blockIdx.y * blockDim.x + threadIdx.x;
  const int64_t step = int64_t{gridDim.y} * blockDim.x * N;
  const int64_t whole = cols / N * N;
  Real sum = 0;
  if (row < rows) {
    int64_t col = lane * N;
    for (; col + (kLoads - 1) * step < whole; col += kLoads * step) {
      Real run = 0;
#pragma unroll
      for (int i = 0; i < kLoads; ++i) AddGroup<N>(run, row, col + i * step, op, operands...);
      sum += run;
    }
#pragma unroll 1
    for (; col < whole; col += step) AddGroup<N>(sum, row, col, op, operands...);
#pragma unroll 1
    for (col = whole + lane; N > 1 && col < cols; col += step / N) AddGroup<1>(sum, row, col, op, operands...);
  }
  sum = AddUpRow(sum);
  if (gridDim.y > 1) {
    if (threadIdx.x == 0) partial[row * gridDim.y + blockIdx.y] = sum;
    if (!IsLastOfParts(counters)) return;
    sum = 0;
    for (unsigned part = threadIdx.x; part < gridDim.y; part += blockDim.x) sum += partial[row * gridDim.y + part];
    sum = AddUpRow(sum);
  }
  if (threadIdx.x == 0 && row < rows) finish(sum, 0, row);
}

template <int N, class Real, class Op, class Finish, class... Operands>
void LaunchSumRows(const char* name, const Domain& domain, const Op& op, const Finish& finish,
                   const Operands&... operands) {
  constexpr int kLoads = N == 1 ? 8 : 4;
  static const KernelLauncher kLaunch(SumRowsKernel<N, kLoads, Real, Op, Finish, Operands...>);
  Device& device = *domain.device;
  const RowSumShape shape = ShapeOfRowSums(domain.rows, domain.cols / N, kLoads, kLaunch.ResidentBlocks(device));
  Real* partial =
      shape.parts == 1 ? nullptr : PartialSums<Real, 1>::Allocate(device, domain.rows, shape.parts, 1).values;
  kLaunch(name, device, {shape.row_blocks, shape.parts}, {shape.lanes, kBlockThreads / shape.lanes}, domain.rows,
          domain.cols, partial, device.properties().block_counters, op, finish, operands...);
}

template <class Real, class Op, class Finish, class... Operands>
void SumRowsOnGpu(const char* name, const Domain& domain, const Op& op, const Finish& finish,
                  const Operands&... operands) {
  constexpr int kWide = (Operands::kInMemory || ...) ? std::min({WidestPack<Operands>()...}) : 1;
  if ((AllowsPacks<kWide>(operands) && ...)) return LaunchSumRows<kWide, Real>(name, domain, op, finish, operands...);
  LaunchSumRows<1, Real>(name, domain, op, finish, operands...);
}

}  // namespace senone::detail
