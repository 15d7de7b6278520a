#pragma once

#include <algorithm>
#include <cstdint>

#include "cudamatrix/launch/gpu-cursor.cuh"
#include "cudamatrix/launch/sums.h"
#include "cudamatrix/scalar-math.h"

// A thread owns N neighbouring columns and walks down the rows. So per-column values are loaded once, and column sums
// stay in registers.

namespace senone::detail {

/// Rows first, first + step, ... before end. All loads of kDepth rows are issued before any is used, to cover the
/// memory's latency; that includes padding rows, whose mask arrives no sooner than their values.
template <int N, int kDepth, class CellOp, class... Cursors>
__device__ __forceinline__ void WalkRows(const Domain& domain, Place first, int64_t end, int64_t step, const CellOp& op,
                                         Cursors&&... cursors) {
  for (int64_t base = first.row; base < end; base += step * kDepth) {
    bool real[kDepth];
#pragma unroll
    for (int slot = 0; slot < kDepth; ++slot) {
      const Place place{base + slot * step, first.segment};
      if (place.row < end) {
        real[slot] = domain.IsReal(place.row);
        (cursors.Fetch(slot, place), ...);
      }
    }
#pragma unroll
    for (int slot = 0; slot < kDepth; ++slot) {
      const Place place{base + slot * step, first.segment};
      if (place.row >= end) break;
      if (real[slot]) {
#pragma unroll
        for (int i = 0; i < N; ++i) {
          [&](auto... values) {
            op(i, values...);
            (cursors.Put(i, values), ...);
          }(cursors.Get(slot, i)...);
        }
        (cursors.Store(place), ...);
      } else {
        (cursors.Clear(place), ...);
      }
    }
  }
}

/// Where a block's cells begin.
struct BlockOrigin {
  int64_t segment;
  int64_t col;
};

/// Adds up the block's threads that share columns, in a fixed order, and calls `use(total, segment, col)`.
template <int N, class Real, int kSums, class Use>
__device__ __forceinline__ void AddUpBlock(const Domain& domain, BlockOrigin origin, Sums<Real, kSums> (&own)[N],
                                           Real (&shared)[kSums][kBlockThreads * N], const Use& use) {
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned tile_cols = blockDim.x * N;
#pragma unroll
  for (int sum = 0; sum < kSums; ++sum) {
#pragma unroll
    for (int i = 0; i < N; ++i) shared[sum][thread * N + i] = SumAt(own[i], sum);
  }
  __syncthreads();
  for (unsigned cell = thread; cell < blockDim.z * tile_cols; cell += blockDim.x * blockDim.y * blockDim.z) {
    const unsigned z = cell / tile_cols;
    const unsigned col = cell % tile_cols;
    Sums<Real, kSums> total{};
#pragma unroll 8
    for (unsigned y = z * blockDim.y; y < (z + 1) * blockDim.y; ++y) {
#pragma unroll
      for (int sum = 0; sum < kSums; ++sum) SumAt(total, sum) += shared[sum][y * tile_cols + col];
    }
    if (origin.segment + z < domain.num_segments && origin.col + col < domain.cols)
      use(total, origin.segment + z, origin.col + col);
  }
}

/// Where blocks share columns, each stores its part, and the last of them adds up the parts and finishes.
template <int N, class Real, int kSums, class Finish>
__device__ __forceinline__ void FinishSums(const Domain& domain, BlockOrigin origin, Sums<Real, kSums> (&own)[N],
                                           const PartialSums<Real, kSums>& partial, uint32_t* counters,
                                           const Finish& finish) {
  __shared__ __align__(16) Real shared[kSums][kBlockThreads * N];
  if (gridDim.y > 1) {
    AddUpBlock<N, Real, kSums>(domain, origin, own, shared, [&](Sums<Real, kSums> total, int64_t segment, int64_t col) {
      for (int sum = 0; sum < kSums; ++sum) partial.Part(segment, blockIdx.y, sum)[col] = SumAt(total, sum);
    });
    if (!IsLastOfParts(counters)) return;
    const int64_t col = origin.col + threadIdx.x * N;
#pragma unroll
    for (int i = 0; i < N; ++i) own[i] = {};
#pragma unroll 2
    for (unsigned part = threadIdx.y; part < gridDim.y && col < domain.cols; part += blockDim.y) {
#pragma unroll
      for (int sum = 0; sum < kSums; ++sum) {
        const auto pack = LoadPack<N>(partial.Part(origin.segment, part, sum) + col);
#pragma unroll
        for (int i = 0; i < N; ++i) SumAt(own[i], sum) += pack.Get(i);
      }
    }
  }
  AddUpBlock<N, Real, kSums>(domain, origin, own, shared,
                             [&](const Sums<Real, kSums>& total, int64_t segment, int64_t col) {
                               if (domain.HasSums(segment)) finish(total, segment, col);
                             });
}

/// The grid's x counts column tiles within groups of segments, and its y the parts that share a segment's rows. The
/// last row has only `last_cols` cells.
template <int N, int kDepth, class Real, int kSums, class Op, class Finish, class... Operands>
__global__ void __launch_bounds__(kBlockThreads)
    SweepKernel(Domain domain, int64_t last_cols, unsigned tiles, PartialSums<Real, kSums> partial, uint32_t* counters,
                Op op, Finish finish, Operands... operands) {
  AwaitEarlierKernels();
  const BlockOrigin origin{int64_t{blockIdx.x / tiles} * blockDim.z, int64_t{blockIdx.x % tiles} * blockDim.x * N};
  const int64_t segment = origin.segment + threadIdx.z;
  const int64_t col = origin.col + threadIdx.x * N;
  const auto walk = [&](const auto& cell_op) {
    if (col >= domain.cols || segment >= domain.num_segments) return;
    const Place first{domain.Begin(segment) + blockIdx.y * blockDim.y + threadIdx.y, segment};
    const int64_t end = domain.End(segment) - (col < last_cols ? 0 : 1);
    if (first.row >= end) return;
    WalkRows<N, kDepth>(domain, first, end, gridDim.y * blockDim.y, cell_op,
                        GpuCursor<Operands, N, kDepth>(operands, segment, col)...);
  };
  if constexpr (kSums == 0) {
    walk([&](int /*i*/, auto&... values) { op(values...); });
  } else {
    Sums<Real, kSums> own[N] = {};
    walk([&](int i, auto&... values) { op(own[i], values...); });
    FinishSums<N, Real, kSums>(domain, origin, own, partial, counters, finish);
  }
}

template <int N, class Real, int kSums, class Op, class Finish, class... Operands>
void LaunchSweep(const char* name, const Domain& domain, int64_t last_cols, const Op& op, const Finish& finish,
                 const Operands&... operands) {
  // About four loads in flight for each thread fill the memory bus without running short of registers.
  constexpr int kLoads = std::max((LoadsPerRow<Operands>() + ...), 1);
  constexpr int kDepth = std::max((N == 1 ? 8 : 4) / kLoads, 1);
  static const KernelLauncher kLaunch(SweepKernel<N, kDepth, Real, kSums, Op, Finish, Operands...>);
  Device& device = *domain.device;
  const Tuner::Choice choice =
      kSums > 0 ? ChooseSumShape<Real, Operands...>(name, domain, GpuSumShapes()) : Tuner::Choice(0);
  const SweepShape shape = ShapeOfSweep({.groups = domain.cols / N,
                                         .rows = domain.MeanSegmentRows(),
                                         .segments = domain.num_segments,
                                         .has_sums = kSums > 0,
                                         .narrow = (kSums > 0 && N > 1) || (Operands::kCrossesRows || ...)},
                                        kLaunch.ResidentBlocks(device), GpuSumShapes()[choice.index()]);
  PartialSums<Real, kSums> partial;
  if (kSums > 0 && shape.parts > 1) partial = partial.Allocate(device, domain.num_segments, shape.parts, domain.cols);
  kLaunch(name, device, {shape.tiles * shape.segment_blocks, shape.parts}, {shape.width, shape.height, shape.depth},
          domain, last_cols, shape.tiles, partial, device.properties().block_counters, op, finish, operands...);
  choice.Done();
}

template <class Operand>
Operand WithStride(Operand operand, [[maybe_unused]] int64_t stride) {
  if constexpr (Operand::kInMemory) operand.stride = stride;
  return operand;
}

template <class Real, int kSums, class Op, class Finish, class... Operands>
void SweepOnGpu(const char* name, const Domain& domain, const Op& op, const Finish& finish,
                const Operands&... operands) {
  constexpr int kWide = std::min({WidestPack<Operands>()...});
  const auto launch = [&](const Domain& cells, int64_t last_cols, const Operands&... all) {
    const bool wide = last_cols % kWide == 0 && (AllowsPacks<kWide>(all) && ...);
    wide ? LaunchSweep<kWide, Real, kSums>(name, cells, last_cols, op, finish, all...)
         : LaunchSweep<1, Real, kSums>(name, cells, last_cols, op, finish, all...);
  };
  if (kSums > 0 || !domain.IsPlain() || !(operands.Flattens() && ...)) return launch(domain, domain.cols, operands...);
  // Consecutive cells are folded into rows that suit a warp, whatever shape they had.
  constexpr int64_t kFold = int64_t{kWarpSize} * kWide;
  const int64_t rows = CeilDiv(domain.Cells(), kFold);
  launch({domain.device, rows, kFold}, domain.Cells() - (rows - 1) * kFold, WithStride(operands, kFold)...);
}

}  // namespace senone::detail
