#pragma once

#include "cudamatrix/launch/group-products.cuh"
#include "cudamatrix/launch/tiled-product.cuh"

// Tiles of a product, made by two groups of four warps. Two more warps, one for each operand, have Hopper's copy engine
// fill a ring of slots in shared memory ahead of them. A warp that did both jobs would starve the tensor cores.

namespace senone::detail {

/// A block's share of a product: a column of tiles, and some steps of some terms.
struct TileWork {
  int left;
  int top;
  int top_step;
  int first_term;
  int terms;
  int first_step;
  int steps;
};

inline constexpr int kMakingWarps = 8;
inline constexpr int kLoadingWarps = 2;
inline constexpr int kRingThreads = (kMakingWarps + kLoadingWarps) * kWarpSize;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

struct SlotBarriers {
  ByteBarrier filled;
  ByteBarrier emptied;

  __device__ __forceinline__ void Initialize(int users) {
    filled.Initialize(kLoadingWarps);
    emptied.Initialize(users);
  }
  /// For each loading warp. A new barrier counts the phase before its first as ended.
  __device__ __forceinline__ void Claim(int round, int bytes) {
    emptied.AwaitPhase(round - 1);
    filled.ArriveExpecting(bytes);
  }
};

class TileRing {
 public:
  using Barriers = SlotBarriers[TiledProduct::kMostSlots];
  static constexpr int kBoxBytes = TiledProduct::kBoxBytes;

  /// All of the block's threads make one; `warp` counts from the first that multiplies. It stands for
  /// AwaitEarlierKernels too, and does what it can before that.
  __device__ __forceinline__ TileRing(const TiledProduct& product, const TileWork& work, int warp, Barriers& barriers)
      : p_(product),
        work_(work),
        warp_(warp),
        barriers_(barriers),
        memory_(SharedAddress(&AlignedSharedMemory<char>())) {
    if (warp == 0 && IsElected()) {
#pragma unroll
      for (SlotBarriers& slot : barriers) slot.Initialize(MakingWarps());
    }
    if (warp == 1 && IsElected()) PrefetchMaps();
    __syncthreads();
    AwaitEarlierKernels();
  }

  /// A tile of 64 rows takes only one group.
  __device__ __forceinline__ int MakingWarps() const { return p_.tile.rows / 16; }
  __device__ __forceinline__ bool Loads() const { return warp_ >= kMakingWarps; }
  /// Of the tile: the first of the 16 rows in this warp's WarpMatrix.
  __device__ __forceinline__ int WarpTop() const { return warp_ * 16; }

  /// The whole job of a warp that loads. One thread of each calls `after_tile(0 or 1, top)`.
  template <class AfterTile>
  __device__ __forceinline__ void Load(const AfterTile& after_tile) {
    if (!IsElected()) return;
    const int side = warp_ - kMakingWarps;
    const TiledProduct::Operand& operand = side == 0 ? p_.a : p_.b;
    const uint32_t first_slot = memory_ + side * p_.a.bytes;
#pragma unroll 1
    for (int top = work_.top; top < p_.rows; top += work_.top_step) {
      const int outer = side == 0 ? top - p_.first_row : work_.left;
#pragma unroll 1
      for (int step = work_.first_step; step < work_.first_step + work_.steps; ++step) {
        // The terms take turns, since those of a time-delay layer read nearly the same memory.
#pragma unroll 1
        for (int term = work_.first_term; term < work_.first_term + work_.terms; ++term, Advance()) {
          barriers_[slot_].Claim(round_, operand.bytes);
          LoadStep(operand, term, outer, step * kDepth, first_slot + slot_ * p_.slot_bytes);
        }
      }
      after_tile(side, top);
    }
  }

  template <bool kAcrossA, bool kAcrossB, int kCols>
  __device__ __forceinline__ void AddNextTile(WarpMatrix<kCols>& c) {
    const uint64_t a = SliceOfTile<kAcrossA>(memory_ + warp_ / 4 * 64 * kBoxBytes, 0);
    const uint64_t b = SliceOfTile<kAcrossB>(memory_ + p_.a.bytes, 0);
    int earlier = -1;
    Pin(c);
#pragma unroll 1
    for (int step = work_.terms * work_.steps; step > 0; --step, Advance()) {
      barriers_[slot_].filled.AwaitPhase(round_);
      BeginProducts();
#pragma unroll
      for (int inner = 0; inner < kDepth; inner += 16) {
        StartMultiply<kAcrossA, kAcrossB>(c, MovedSlice<kAcrossA>(a, slot_ * p_.slot_bytes, inner),
                                          MovedSlice<kAcrossB>(b, slot_ * p_.slot_bytes, inner));
      }
      EndProducts();
      AwaitProducts<1>();
      if (earlier >= 0) barriers_[earlier].emptied.ArriveAsWarp();
      earlier = slot_;
    }
    AwaitProducts<0>();
    Pin(c);
    barriers_[earlier].emptied.ArriveAsWarp();
  }

 private:
  static constexpr int kDepth = ProductTile::kDepth;

  __device__ __forceinline__ void Advance() {
    if (++slot_ < p_.slots) return;
    slot_ = 0;
    ++round_;
  }

  __device__ __forceinline__ void LoadStep(const TiledProduct::Operand& operand, int term, int outer, int inner,
                                           uint32_t to) const {
    const CUtensorMap& map = operand.terms[term];
    const ByteBarrier& filled = barriers_[slot_].filled;
    LoadBox(map, operand.is_across ? outer : inner, operand.is_across ? inner : outer, to, filled);
#pragma unroll 1
    for (int done = 64; operand.is_across && done * kBoxBytes < operand.bytes; done += 64)
      LoadBox(map, outer + done, inner, to + done * kBoxBytes, filled);
  }

  __device__ __forceinline__ void PrefetchMaps() const {
#pragma unroll 1
    for (int term = work_.first_term; term < work_.first_term + work_.terms; ++term) {
      PrefetchMap(p_.a.terms[term]);
      PrefetchMap(p_.b.terms[term]);
    }
  }

  const TiledProduct& p_;
  TileWork work_;
  int warp_;
  Barriers& barriers_;
  uint32_t memory_;
  int slot_ = 0;
  int round_ = 0;
};

#endif

}  // namespace senone::detail
