#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "cudamatrix/launch/column-sums-gpu.cuh"
#include "cudamatrix/scalar-math.h"

// The sweep for a transposed operand. A block turns a square tile of it in shared memory, so that warps run along the
// rows of every operand.

namespace senone::detail {

inline constexpr int kTileSide = 64;
inline constexpr int kTileThreadRows = kBlockThreads / kTileSide;
inline constexpr int kTileSlots = kTileSide / kTileThreadRows;

/// The odd width spreads a column over all banks.
template <class Value>
__device__ __forceinline__ auto& SharedTile() {
  __shared__ Value tile[kTileSide][kTileSide + 1];
  return tile;
}

/// A thread's cells of one operand in a tile: one column of every fourth row.
template <class Operand>
class TileCells {
  using Value = decltype(std::declval<OperandRow<Operand>>().Get(0));

 public:
  /// Cells outside the domain repeat its edge, so that no load needs a branch.
  __device__ __forceinline__ TileCells(const Operand& operand, const Domain& domain, int64_t top, int64_t left)
      : operand_(operand) {
#pragma unroll
    for (int slot = 0; slot < kTileSlots; ++slot) {
      const int64_t row = Min<int64_t>(top + (Operand::kCrossesRows ? threadIdx.x : Line(slot)), domain.rows - 1);
      const int64_t col = Min<int64_t>(left + (Operand::kCrossesRows ? Line(slot) : threadIdx.x), domain.cols - 1);
      values_[slot] = OperandRow<Operand>{operand.Open({row, 0})}.Get(col);
    }
  }

  __device__ __forceinline__ static unsigned Line(int slot) { return slot * kTileThreadRows + threadIdx.y; }

  /// The whole block calls it.
  __device__ __forceinline__ void Turn() {
    if constexpr (Operand::kCrossesRows) {
      __syncthreads();
#pragma unroll
      for (int slot = 0; slot < kTileSlots; ++slot) SharedTile<Value>()[threadIdx.x][Line(slot)] = values_[slot];
      __syncthreads();
#pragma unroll
      for (int slot = 0; slot < kTileSlots; ++slot) values_[slot] = SharedTile<Value>()[Line(slot)][threadIdx.x];
    }
  }

  __device__ __forceinline__ Value& operator[](int slot) { return values_[slot]; }
  __device__ __forceinline__ void Store(int slot, int64_t row, int64_t col) const {
    OperandRow<Operand>{operand_.Open({row, 0})}.Put(col, values_[slot]);
  }

 private:
  const Operand& operand_;
  Value values_[kTileSlots];
};

/// The grid's x counts columns of tiles, and its y the parts that share one.
template <class Real, int kSums, class Op, class Finish, class... Operands>
__global__ void __launch_bounds__(kBlockThreads)
    TileSweepKernel(Domain domain, PartialSums<Real, kSums> partial, Op op, Finish finish, Operands... operands) {
  AwaitEarlierKernels();
  const int64_t left = int64_t{blockIdx.x} * kTileSide;
  const int64_t col = left + threadIdx.x;
  [[maybe_unused]] Sums<Real, (kSums > 0 ? kSums : 1)> own[1] = {};
  for (int64_t top = blockIdx.y * kTileSide; top < domain.rows; top += gridDim.y * kTileSide) {
    [&](auto&&... cells) {
      (cells.Turn(), ...);
#pragma unroll
      for (int slot = 0; slot < kTileSlots; ++slot) {
        const int64_t row = top + slot * kTileThreadRows + threadIdx.y;
        if (row >= domain.rows || col >= domain.cols) break;
        if constexpr (kSums == 0)
          op(cells[slot]...);
        else
          op(own[0], cells[slot]...);
        (cells.Store(slot, row, col), ...);
      }
    }(TileCells<Operands>(operands, domain, top, left)...);
  }
  if constexpr (kSums > 0) {
    __shared__ __align__(16) Real scratch[kSums][kBlockThreads];
    FinishBlock<1, Real, kSums>(domain, {0, left, blockDim}, own, partial, finish, scratch);
  }
}

template <class Real, int kSums, class Op, class Finish, class... Operands>
void LaunchTileSweep(const char* name, const Domain& domain, const Op& op, const Finish& finish,
                     const Operands&... operands) {
  if (!domain.IsPlain()) throw Error(std::string(name) + ": a transposed operand takes no mask or segments");
  static const KernelLauncher kLaunch(TileSweepKernel<Real, kSums, Op, Finish, Operands...>);
  Device& device = *domain.device;
  const int64_t tiles = CeilDiv(domain.cols, kTileSide);
  const int64_t most_parts = kSums > 0 ? kLaunch.ResidentBlocks(device) / tiles : 65535;
  const int64_t parts = std::max<int64_t>(std::min(CeilDiv(domain.rows, kTileSide), most_parts), 1);
  PartialSums<Real, kSums> partial;
  if (kSums > 0 && parts > 1) partial = partial.Allocate(device, 1, parts, domain.cols);
  kLaunch(name, device, {static_cast<unsigned>(tiles), static_cast<unsigned>(parts)}, {kTileSide, kTileThreadRows},
          domain, partial, op, finish, operands...);
  FinishParts(name, domain, partial, finish);
}

}  // namespace senone::detail
