#pragma once

#include "cudamatrix/launch/hopper.cuh"

// Hopper's products by a group of four warps, each of which gets 16 of the result's 64 rows. They run on while the
// warps do other things.

namespace senone::detail {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/// The slice that lies `bytes` further on in memory, and `inner` along the inner dimension.
template <bool kAcross>
__device__ __forceinline__ uint64_t MovedSlice(uint64_t slice, uint32_t bytes, int inner) {
  const uint32_t low = static_cast<uint32_t>(slice) + bytes / 16 + inner * (kAcross ? 128 : 2) / 16;
  return slice >> 32U << 32U | low;
}

/// Describes bf16 in shared memory: rows of 128 bytes from `tile` on, in the copy engine's 128-byte swizzle. They run
/// along the inner dimension, or if `kAcross` along the outer one, in blocks of 64 rows. The product takes 16 from
/// `inner` on.
template <bool kAcross>
__device__ __forceinline__ uint64_t SliceOfTile(uint32_t tile, int inner) {
  constexpr uint64_t kSwizzle = uint64_t{1} << 62U;
  constexpr uint64_t kToNextEightRows = uint64_t{8 * 128 / 16} << 32U;
  constexpr uint64_t kToNextBlock = uint64_t{kAcross ? 64 * 128 / 16 : 1} << 16U;
  return MovedSlice<kAcross>(kSwizzle | kToNextEightRows | kToNextBlock, tile % (1U << 18U), inner);
}

/// Keeps the compiler from moving a use of the sums past this point.
template <int kCols>
__device__ __forceinline__ void Pin(WarpMatrix<kCols>& c) {
  c.ForEach([](float& cell, int, int) { asm volatile("" : "+f"(cell)::"memory"); });
}

__device__ __forceinline__ void BeginProducts() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// Those since the last call make a set.
__device__ __forceinline__ void EndProducts() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all but the last `kLeftRunning` sets.
template <int kLeftRunning>
__device__ __forceinline__ void AwaitProducts() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kLeftRunning) : "memory");
}

#define SENONE_GROUP(n) "+f"(c.cells[n][0]), "+f"(c.cells[n][1]), "+f"(c.cells[n][2]), "+f"(c.cells[n][3])
#define SENONE_GROUPS(n) SENONE_GROUP(n), SENONE_GROUP(n + 1), SENONE_GROUP(n + 2), SENONE_GROUP(n + 3)

#define SENONE_COLS_64(n) SENONE_GROUPS(n), SENONE_GROUPS(n + 4)
#define SENONE_CELLS_64                                                    \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define SENONE_CELLS_128                                                             \
  SENONE_CELLS_64                                                                    \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define SENONE_CELLS_160 \
  SENONE_CELLS_128 ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"
#define SENONE_CELLS_192 \
  SENONE_CELLS_160 ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define SENONE_CELLS_256                                                                         \
  SENONE_CELLS_192                                                                               \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define SENONE_MULTIPLY(cols, operands, ...)                                                                        \
  template <bool kAcrossA, bool kAcrossB>                                                                           \
  __device__ __forceinline__ void StartMultiply(WarpMatrix<cols>& c, uint64_t a, uint64_t b) {                      \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #cols "k16.f32.bf16.bf16 {" SENONE_CELLS_##cols "}, " operands \
                 : __VA_ARGS__                                                                                      \
                 : "l"(a), "l"(b), "n"(int{kAcrossA}), "n"(int{kAcrossB}));                                         \
  }

// Each starts c += a b, for 16 of the inner dimension.

SENONE_MULTIPLY(64, "%32, %33, 1, 1, 1, %34, %35;", SENONE_COLS_64(0))
SENONE_MULTIPLY(128, "%64, %65, 1, 1, 1, %66, %67;", SENONE_COLS_64(0), SENONE_COLS_64(8))
SENONE_MULTIPLY(160, "%80, %81, 1, 1, 1, %82, %83;", SENONE_COLS_64(0), SENONE_COLS_64(8), SENONE_GROUPS(16))
SENONE_MULTIPLY(192, "%96, %97, 1, 1, 1, %98, %99;", SENONE_COLS_64(0), SENONE_COLS_64(8), SENONE_COLS_64(16))
SENONE_MULTIPLY(256, "%128, %129, 1, 1, 1, %130, %131;", SENONE_COLS_64(0), SENONE_COLS_64(8), SENONE_COLS_64(16),
                SENONE_COLS_64(24))

/// a is in registers, and b is across.
__device__ __forceinline__ void StartMultiply(WarpMatrix<64>& c, const uint32_t (&a)[4], uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {" SENONE_CELLS_64
               "}, {%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
               : SENONE_COLS_64(0)
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
}

#undef SENONE_MULTIPLY
#undef SENONE_CELLS_256
#undef SENONE_CELLS_192
#undef SENONE_CELLS_160
#undef SENONE_CELLS_128
#undef SENONE_CELLS_64
#undef SENONE_COLS_64
#undef SENONE_GROUPS
#undef SENONE_GROUP

/// With the interface of WarpTile.
struct GroupTile {
  Bf16 cells[64][64];

  __device__ __forceinline__ Bf16& At(int row, int col) { return cells[row][col ^ (row % 8 * 8)]; }
  __device__ __forceinline__ static void AwaitLoads() {
    asm volatile("cp.async.wait_all; fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
  }

  __device__ __forceinline__ void AddTimesTransposed(const GroupTile& b, WarpMatrix<64>& c) const {
    Pin(c);
    BeginProducts();
#pragma unroll
    for (int k = 0; k < 64; k += 16)
      StartMultiply<false, false>(c, SliceOfTile<false>(SharedAddress(this), k),
                                  SliceOfTile<false>(SharedAddress(&b), k));
  }

  __device__ __forceinline__ void AddAfter(const WarpMatrix<64>& a, WarpMatrix<64>& c) const {
    uint32_t left[4][4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      a.RoundSlice(16 * k, left[k]);
      asm volatile("" : "+r"(left[k][0]), "+r"(left[k][1]), "+r"(left[k][2]), "+r"(left[k][3])::"memory");
    }
    Pin(c);
    BeginProducts();
#pragma unroll
    for (int k = 0; k < 4; ++k) StartMultiply(c, left[k], SliceOfTile<true>(SharedAddress(this), 16 * k));
  }

  template <class... Matrices>
  __device__ __forceinline__ static void Finish(Matrices&... sums) {
    EndProducts();
    AwaitProducts<0>();
    (Pin(sums), ...);
  }
};

/// The fastest kind of tile for this size.
template <class T, int kRows, int kCols>
using FastestTile =
    std::conditional_t<std::is_same_v<T, Bf16> && kRows == 64 && kCols == 64, GroupTile, WarpTile<T, kRows, kCols>>;

#else

template <class T, int kRows, int kCols>
using FastestTile = WarpTile<T, kRows, kCols>;

#endif

/// The swizzle repeats at this distance, so tiles start at multiples of it.
inline constexpr int kTileAlignment = 1024;

/// Of the launch's shared_bytes, which must have kTileAlignment to spare.
template <class Contents>
__device__ __forceinline__ Contents& AlignedSharedMemory() {
  extern __shared__ char memory[];
  return *reinterpret_cast<Contents*>(memory + (-SharedAddress(memory) & (kTileAlignment - 1U)));
}

}  // namespace senone::detail
