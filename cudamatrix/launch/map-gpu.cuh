#pragma once

#include <algorithm>
#include <cstdint>

#include "cudamatrix/launch/column-sums-gpu.cuh"
#include "cudamatrix/launch/gpu-cursor.cuh"
#include "cudamatrix/launch/transposed-gpu.cuh"
#include "cudamatrix/scalar-math.h"

// A thread owns N neighbouring columns and walks down the rows. So per-column values are loaded once, and column sums
// stay in registers.

namespace senone::detail {

/// For a row that the cursors have fetched into `slot`.
template <int N, class CellOp, class... Cursors>
__device__ __forceinline__ void VisitRow(int slot, Place place, bool is_real, const CellOp& op, Cursors&... cursors) {
  if (!is_real) return (cursors.Clear(place), ...);
#pragma unroll
  for (int i = 0; i < N; ++i) {
    [&](auto... values) {
      op(i, values...);
      (cursors.Put(i, values), ...);
    }(cursors.Get(slot, i)...);
  }
  (cursors.Store(place), ...);
}

/// Of `count` rows, the first and each `step` on from it, up or down. All loads of kDepth rows are issued before any is
/// used, to cover the memory's latency; that includes padding rows, whose mask arrives no sooner than their values.
template <int N, int kDepth, class CellOp, class... Cursors>
__device__ __forceinline__ void WalkRows(const Domain& domain, Place first, int64_t count, int64_t step,
                                         const CellOp& op, Cursors&&... cursors) {
  const int64_t distance = step < 0 ? -step : step;
  for (; count > 0; count -= distance * kDepth, first.row += step * kDepth) {
    bool real[kDepth];
#pragma unroll
    for (int slot = 0; slot < kDepth; ++slot) {
      const Place place{first.row + slot * step, first.segment};
      if (slot * distance < count) {
        real[slot] = domain.IsReal(place.row);
        (cursors.Fetch(slot, place), ...);
      }
    }
#pragma unroll
    for (int slot = 0; slot < kDepth; ++slot) {
      if (slot * distance >= count) break;
      VisitRow<N>(slot, {first.row + slot * step, first.segment}, real[slot], op, cursors...);
    }
  }
}

/// The grid's x counts column tiles within groups of segments, and its y the parts that share a segment's rows. The
/// last row has only `last_cols` cells.
template <int N, int kDepth, class Real, int kSums, class Op, class Finish, class... Operands>
__global__ void __launch_bounds__(kBlockThreads)
    SweepKernel(Domain domain, int64_t last_cols, unsigned tiles, PartialSums<Real, kSums> partial, Op op,
                Finish finish, Operands... operands) {
  AwaitEarlierKernels();
  const BlockOrigin origin{int64_t{blockIdx.x / tiles} * blockDim.z, int64_t{blockIdx.x % tiles} * blockDim.x * N,
                           blockDim};
  const int64_t segment = origin.segment + threadIdx.z;
  const int64_t col = origin.col + threadIdx.x * N;
  const auto walk = [&](const auto& cell_op) {
    if (col >= domain.cols || segment >= domain.num_segments) return;
    const int64_t skipped = blockIdx.y * blockDim.y + threadIdx.y;
    const int64_t begin = domain.Begin(segment);
    const int64_t end = domain.End(segment) - (col < last_cols ? 0 : 1);
    if (begin + skipped >= end) return;
    const int64_t step = gridDim.y * blockDim.y;
    WalkRows<N, kDepth>(domain, {domain.is_second_pass ? end - 1 - skipped : begin + skipped, segment},
                        end - begin - skipped, domain.is_second_pass ? -step : step, cell_op,
                        GpuCursor<Operands, N, kDepth>(operands, segment, col)...);
  };
  if constexpr (kSums == 0) {
    walk([&](int /*i*/, auto&... values) { op(values...); });
  } else {
    Sums<Real, kSums> own[N] = {};
    walk([&](int i, auto&... values) { op(own[i], values...); });
    __shared__ __align__(16) Real scratch[kSums][kBlockThreads * N];
    FinishBlock<N, Real, kSums>(domain, origin, own, partial, finish, scratch);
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
                                         .packed = N > 1,
                                         .keeps_order = domain.is_second_pass},
                                        kLaunch.ResidentBlocks(device), GpuSumShapes()[choice.index()]);
  PartialSums<Real, kSums> partial;
  if (kSums > 0 && shape.parts > 1) partial = partial.Allocate(device, domain.num_segments, shape.parts, domain.cols);
  kLaunch(name, device, {shape.tiles * shape.segment_blocks, shape.parts}, {shape.width, shape.height, shape.depth},
          domain, last_cols, shape.tiles, partial, op, finish, operands...);
  FinishParts(name, domain, partial, finish);
  choice.Done();
}

/// Its cells from `first` on, in rows of `stride`.
template <class Operand>
Operand Refolded(Operand operand, [[maybe_unused]] int64_t first, [[maybe_unused]] int64_t stride) {
  if constexpr (Operand::kInMemory) {
    operand.data += first;
    operand.stride = stride;
  }
  return operand;
}

template <class Real, int kSums, class Op, class Finish, class... Operands>
void SweepOnGpu(const char* name, const Domain& domain, const Op& op, const Finish& finish,
                const Operands&... operands) {
  if constexpr ((Operands::kCrossesRows || ...)) {
    LaunchTileSweep<Real, kSums>(name, domain, op, finish, operands...);
  } else {
    constexpr int kWide = std::min({WidestPack<Operands>()...});
    const auto launch = [&](const Domain& cells, int64_t last_cols, const Operands&... all) {
      const bool wide = last_cols % kWide == 0 && (AllowsPacks<kWide>(all) && ...);
      wide ? LaunchSweep<kWide, Real, kSums>(name, cells, last_cols, op, finish, all...)
           : LaunchSweep<1, Real, kSums>(name, cells, last_cols, op, finish, all...);
    };
    if (kSums > 0 || !domain.IsPlain() || !(operands.Flattens() && ...))
      return launch(domain, domain.cols, operands...);
    // Consecutive cells are folded into rows that suit a warp, whatever shape they had.
    const auto fold = [&](int64_t first, int64_t count) {
      constexpr int64_t kFold = int64_t{kWarpSize} * kWide;
      const int64_t rows = CeilDiv(count, kFold);
      launch({domain.device, rows, kFold}, count - (rows - 1) * kFold, Refolded(operands, first, kFold)...);
    };
    // In a long run, wide accesses repay a second launch for the odd cells at its end.
    const int64_t odd = domain.Cells() < (1 << 22) ? 0 : domain.Cells() % kWide;
    fold(0, domain.Cells() - odd);
    if (odd > 0) fold(domain.Cells() - odd, odd);
  }
}

}  // namespace senone::detail
