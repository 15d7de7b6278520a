#pragma once

#include "cudamatrix/launch/fresh.h"
#include "cudamatrix/launch/map-gpu.cuh"
#include "cudamatrix/launch/tile-ring.cuh"

// A block stays on its processor, and goes down a column of tiles of a pending product. A TileRing's warps make each
// tile and leave it in shared memory. Meanwhile the block's first eight sweep the tile before, as any other launch
// would.

namespace senone::detail {

inline constexpr int kFusedThreads = kBlockThreads + kRingThreads;
inline constexpr int kFinishedTilesBytes = 64 << 10;
inline constexpr int kFusedSlotsBytes = 160 << 10;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/// T is the result's type. A finished tile lies in boxes as the copy engine has them, so that can store it.
template <class T>
class FusedBlock {
 public:
  static constexpr int kPack = 16 / sizeof(T);
  static constexpr int kTiles = sizeof(float) / sizeof(T);

  struct Barriers {
    TileRing::Barriers ring;
    /// A tile's room is "filled" with what the result held before, if beta is not 0.
    SlotBarriers tiles[kTiles];
    ByteBarrier made[kTiles];
  };

  __device__ __forceinline__ FusedBlock(const TiledProduct& product, Barriers& barriers)
      : p_(product),
        warp_(__shfl_sync(~0U, Thread() / kWarpSize, 0)),
        barriers_(Initialized(barriers)),
        ring_(product, {Left(), Top(0), static_cast<int>(gridDim.y) * p_.tile.rows, 0, p_.terms, 0, p_.steps_per_term},
              warp_ - kSweepingWarps, barriers.ring) {}

  __device__ __forceinline__ bool Sweeps() const { return warp_ < kSweepingWarps; }
  __device__ __forceinline__ int Left() const { return static_cast<int>(blockIdx.x) * p_.tile.cols; }
  __device__ __forceinline__ static dim3 SweepingThreads() { return {blockDim.x, kBlockThreads / blockDim.x}; }

  /// The whole job of a warp that does not sweep.
  __device__ __forceinline__ void MakeTiles(bool keep) {
    if (ring_.Loads()) {
      int number = 0;
      ring_.Load([&](int side, int top) { PrepareRoom(number++, side, top); });
    } else if (ring_.WarpTop() < p_.tile.rows) {
      p_.tile.cols == 64 ? MakeTilesOf<64>(keep) : MakeTilesOf<128>(keep);
    }
  }

  template <class CellOp, class... Operands>
  __device__ __forceinline__ void SweepTiles(bool keep, const Domain& domain, const CellOp& op, Operands... operands) {
    constexpr int kLoads = (LoadsPerRow<Operands>() + ...);
    constexpr int kDepth = kLoads > 3 ? 2 : 4;
    constexpr bool kOnlyFresh = kLoads == 1;
    const int col = Left() + static_cast<int>(threadIdx.x) * kPack;
    const int rows = col < domain.cols ? p_.rows : 0;
    const auto step = static_cast<int>(SweepingThreads().y);
    const auto first_of = [&](int number) { return Top(number) + static_cast<int>(threadIdx.y); };
    const auto end_of = [&](int number) { return Min(rows, Top(number) + p_.tile.rows); };
    // The threads along a row each look up one of the rows that they will share.
    const auto prepare = [&](int number) {
      // A long product leaves the sweep time enough, and needs the cache itself.
      if (p_.terms * p_.steps_per_term <= 12) (Prefetch(first_of(number), end_of(number), step, col, operands), ...);
      const int row = Min(first_of(number) + static_cast<int>(threadIdx.x) * step, p_.rows - 1);
      return domain.row_mask == nullptr ? 0 : domain.row_mask[row];
    };
    int32_t mask = prepare(0);
    [&](auto&&... cursors) {
      // A slot is fetched anew as soon as it is used, so its loads have kDepth rows' time to arrive.
      const auto fetch_ahead = [&](int slot, int row, int end) {
        if (!kOnlyFresh && row < end) ((kIsFresh<Operands> ? void() : cursors.Fetch(slot, {row, 0})), ...);
      };
#pragma unroll
      for (int slot = 0; slot < kDepth; ++slot) fetch_ahead(slot, first_of(0) + slot * step, end_of(0));
#pragma unroll 1
      for (int number = 0; Top(number) < p_.rows; ++number) {
        uint32_t real = __ballot_sync(~0U, mask >= 0) >> (Lane() - threadIdx.x);
        (PointAtTile(number, col, operands), ...);
        mask = prepare(number + 1);
        barriers_.made[number % kTiles].AwaitPhase(number / kTiles);
        const bool stores = keep && warp_ < Boxes();
        if (stores && IsElected())
          StoreBox(p_.result, SharedAddress(At(number, 0, warp_ * kBoxBytes)), BoxLeft(warp_), Top(number));
        const int end = end_of(number);
#pragma unroll 1
        for (int first = first_of(number); first < end; first += kDepth * step, real >>= kDepth) {
          const bool is_last = first + kDepth * step >= end;
          const int next = is_last ? first_of(number + 1) : first + kDepth * step;
          const int next_end = is_last ? end_of(number + 1) : end;
#pragma unroll
          for (int slot = 0; kOnlyFresh && slot < kDepth; ++slot) {
            if (first + slot * step < end) (cursors.Fetch(slot, {first + slot * step, 0}), ...);
          }
#pragma unroll
          for (int slot = 0; slot < kDepth; ++slot) {
            if (const int row = first + slot * step; row < end) {
              if (!kOnlyFresh) ((kIsFresh<Operands> ? cursors.Fetch(slot, {row, 0}) : void()), ...);
              VisitRow<kPack>(slot, {row, 0}, (real >> slot & 1U) != 0, op, cursors...);
            }
            fetch_ahead(slot, next + slot * step, next_end);
          }
        }
        if (stores) AwaitStoredBoxesRead();
        __syncwarp();
        barriers_.tiles[number % kTiles].emptied.ArriveAsWarp();
      }
    }(GpuCursor<Operands, kPack, kDepth>(operands, 0, rows > 0 ? col : 0)...);
  }

 private:
  static constexpr int kSweepingWarps = kBlockThreads / kWarpSize;
  static constexpr int kBoxBytes = TiledProduct::kBoxBytes;
  static constexpr int kBoxCols = kBoxBytes / sizeof(T);

  __device__ __forceinline__ static unsigned Thread() { return threadIdx.y * blockDim.x + threadIdx.x; }
  __device__ __forceinline__ static unsigned Lane() { return Thread() % kWarpSize; }
  __device__ __forceinline__ int Top(int number) const {
    return static_cast<int>(blockIdx.y + number * gridDim.y) * p_.tile.rows;
  }
  __device__ __forceinline__ int Boxes() const { return p_.tile.cols / kBoxCols; }
  __device__ __forceinline__ int BoxLeft(int box) const { return Left() + box * kBoxCols; }
  /// Rows that are a multiple of 8 apart lie kBoxBytes apart.
  __device__ __forceinline__ static char* At(unsigned number, unsigned row, unsigned byte) {
    return &AlignedSharedMemory<char>() + kFusedSlotsBytes + number % kTiles * (kFinishedTilesBytes / kTiles) +
           (byte / kBoxBytes * 128 + row) * kBoxBytes + (byte % kBoxBytes ^ row % 8 * 16);
  }

  __device__ __forceinline__ Barriers& Initialized(Barriers& barriers) const {
    if (Thread() < kTiles) {
      barriers.tiles[Thread()].Initialize(kSweepingWarps);
      barriers.made[Thread()].Initialize(p_.tile.rows / 16);
      PrefetchMap(p_.result);
    }
    return barriers;
  }

  __device__ __forceinline__ void PrepareRoom(int number, int box, int top) const {
    const bool is_read = p_.beta != 0 && box < Boxes();
    SlotBarriers& room = barriers_.tiles[number % kTiles];
    room.Claim(number / kTiles, is_read ? p_.tile.rows * kBoxBytes : 0);
    if (is_read) LoadBox(p_.result, BoxLeft(box), top, SharedAddress(At(number, 0, box * kBoxBytes)), room.filled);
  }

  template <int kCols>
  __device__ __forceinline__ void MakeTilesOf(bool keep) {
#pragma unroll 1
    for (int number = 0; Top(number) < p_.rows; ++number) {
      WarpMatrix<kCols> c;
      // Activations come from x w' or dy w, and weights' gradients from dy' x.
      if constexpr (std::is_same_v<T, float>)
        ring_.AddNextTile<true, true>(c);
      else
        p_.b.is_across ? ring_.AddNextTile<false, true>(c) : ring_.AddNextTile<false, false>(c);
      barriers_.tiles[number % kTiles].filled.AwaitPhase(number / kTiles);
      p_.beta == 0 ? Leave<false>(number, c) : Leave<true>(number, c);
      if (keep) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      __syncwarp();
      barriers_.made[number % kTiles].ArriveAsWarp();
    }
  }

  template <bool kAdds, int kCols>
  __device__ __forceinline__ void Leave(int number, WarpMatrix<kCols>& c) const {
    if constexpr (std::is_same_v<T, float>) {
      c.ForEach([&](float cell, int n, int i) {
        char* const pair = At(number, ring_.WarpTop() + Lane() / 4, n * 32 + Lane() % 4 * 8) + i / 2 * 8 * kBoxBytes;
        if (i % 2 == 0) StorePack<2>(reinterpret_cast<float*>(pair), {cell, c.cells[n][i + 1]});
      });
    } else {
#pragma unroll
      for (int col = 0; col < kCols; col += 16) {
        char* const row = At(number, ring_.WarpTop() + Lane() % 16, 2 * col + Lane() / 16 * 16);
        Pack<Bf16, 8> slice;
        if constexpr (kAdds) {
          LoadMatrices<false>(slice.pairs, row);
#pragma unroll
          for (int i = 0; i < 8; ++i) c.cells[col / 8 + i / 4][i % 4] += p_.beta * slice.Get(i);
        }
        c.RoundSlice(col, slice.pairs);
        StoreMatrices(row, slice.pairs);
      }
    }
  }

  /// Brings an operand's tile into the cache.
  template <class Operand>
  __device__ __forceinline__ static void Prefetch([[maybe_unused]] int first, [[maybe_unused]] int end,
                                                  [[maybe_unused]] int step, [[maybe_unused]] int col,
                                                  [[maybe_unused]] const Operand& x) {
    if constexpr (Operand::kInMemory && LoadsPerRow<Operand>() > 0 && !kIsFresh<Operand>) {
      // Eight threads share a line, so each takes every eighth of their rows.
#pragma unroll 1
      for (int row = first + static_cast<int>(threadIdx.x % 8) * step; row < end; row += 8 * step)
        PrefetchLine(x.data + row * x.stride + col);
    }
  }

  template <class Operand>
  __device__ __forceinline__ void PointAtTile([[maybe_unused]] int number, [[maybe_unused]] int col,
                                              [[maybe_unused]] Operand& x) const {
    if constexpr (kIsFresh<Operand>) {
      x.stride = kBoxCols;
      x.data = reinterpret_cast<const T*>(At(number, threadIdx.y, threadIdx.x * 16)) -
               ((Top(number) + threadIdx.y) * x.stride + col);
    }
  }

  const TiledProduct& p_;
  int warp_;
  Barriers& barriers_;
  TileRing ring_;
};

#endif

// NOLINTBEGIN(clang-diagnostic-unused-parameter): it is launched only on Hopper, and empty elsewhere.
template <class T, class Real, int kSums, class Op, class Finish, class... Operands>
__global__ void __launch_bounds__(kFusedThreads, 1)
    FusedProductKernel(const __grid_constant__ TiledProduct product, bool keep, Domain domain,
                       PartialSums<Real, kSums> partial, Op op, Finish finish, Operands... operands) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  using Block = FusedBlock<T>;
  constexpr int N = Block::kPack;
  __shared__ typename Block::Barriers barriers;
  Block block(product, barriers);
  if (!block.Sweeps()) return block.MakeTiles(keep);
  if constexpr (kSums == 0) {
    block.SweepTiles(keep, domain, [&](int /*i*/, auto&... values) { op(values...); }, operands...);
  } else {
    Sums<Real, kSums> own[N] = {};
    block.SweepTiles(keep, domain, [&](int i, auto&... values) { op(own[i], values...); }, operands...);
    // The other warps have ended, and left the slots free.
    FinishBlock<N, Real, kSums>(domain, {0, block.Left(), Block::SweepingThreads()}, own, partial, finish,
                                AlignedSharedMemory<Real[kSums][kBlockThreads * N]>());
  }
#endif
}
// NOLINTEND(clang-diagnostic-unused-parameter)

template <class Real, int kSums, class Op, class Finish, class... Operands>
void MultiplyAndSweepOnGpu(const char* name, const Domain& domain, const Op& op, const Finish& finish,
                           const Operands&... operands) {
  const auto& fresh = FreshOne(operands...);
  using T = std::remove_cvref_t<decltype(*fresh.data)>;
  constexpr int kPack = 16 / sizeof(T);
  const PendingProduct& product = *fresh.rule.product;
  if (product.whole().data() != fresh.data || product.terms().front().transpose_a != std::is_same_v<T, float> ||
      !(AllowsPacks<kPack>(operands) && ...)) {
    throw Error(std::string(name) + ": its operands do not suit the product that is pending");
  }
  static const KernelLauncher kLaunch(FusedProductKernel<T, Real, kSums, Op, Finish, Operands...>);
  Device& device = *domain.device;
  const auto [side, across, down, cycles] = ChooseSweptTiles(product.terms(), product.whole());
  TiledProduct tiled(product.terms(), {side, side}, kFusedSlotsBytes);
  tiled.MakePartOf(product.whole(), product.terms().front());
  const dim3 grid(across, down);
  PartialSums<Real, kSums> partial;
  if (kSums > 0 && grid.y > 1) partial = partial.Allocate(device, 1, grid.y, domain.cols);
  const dim3 block(side / kPack, kFusedThreads * kPack / side);
  kLaunch(name, device, {grid, block, kFusedSlotsBytes + kFinishedTilesBytes + kTileAlignment}, tiled,
          fresh.rule.keep || product.keeps_result(), domain, partial, op, finish, operands...);
  FinishParts(name, domain, partial, finish);
}

}  // namespace senone::detail
