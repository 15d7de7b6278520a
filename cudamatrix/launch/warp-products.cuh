#pragma once

#include "cudamatrix/launch/gpu-support.cuh"

// Products of small matrices, each made by one warp: on tensor cores for bf16 from Ampere on, and otherwise by plain
// arithmetic with the same layout.

namespace senone::detail {

__device__ __forceinline__ uint32_t SharedAddress(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Starts to copy a word of 4 or 16 bytes to shared memory, or zeros if it is not wanted.
template <class Word>
__device__ __forceinline__ void StartLoad(void* to, const void* from, bool wanted) {
#if __CUDA_ARCH__ >= 800
  const int bytes = wanted ? sizeof(Word) : 0;
  if constexpr (sizeof(Word) == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(SharedAddress(to)), "l"(from), "r"(bytes)
                 : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(SharedAddress(to)), "l"(from), "r"(bytes)
                 : "memory");
#else
  *static_cast<Word*>(to) = wanted ? *static_cast<const Word*>(from) : Word{};
#endif
}

/// 16 rows of floats in a warp's registers. Cell i of group n is at row Row(i) and column Col(n, i).
template <int kCols>
struct WarpMatrix {
  static constexpr int kGroups = kCols / 8;
  float cells[kGroups][4] = {};

  __device__ __forceinline__ static int Row(int i) { return Lane() / 4 + i / 2 * 8; }
  __device__ __forceinline__ static int Col(int n, int i) { return n * 8 + Lane() % 4 * 2 + i % 2; }

  /// Calls `f(cell, n, i)` for this thread's cells.
  template <class F>
  __device__ __forceinline__ void ForEach(const F& f) {
#pragma unroll
    for (int n = 0; n < kGroups; ++n) {
#pragma unroll
      for (int i = 0; i < 4; ++i) f(cells[n][i], n, i);
    }
  }

  /// 16 columns in bf16, as the left operand of a product on tensor cores.
  __device__ __forceinline__ void RoundSlice(int first_col, uint32_t (&words)[4]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = Pack<Bf16, 4>::From(cells[first_col / 8 + i / 2]).pairs[i % 2];
  }
};

/// Combines the values of the four threads that share a WarpMatrix's row.
template <class Combine>
__device__ __forceinline__ float AcrossRow(float value, const Combine& combine) {
  value = combine(value, __shfl_xor_sync(~0U, value, 1));
  return combine(value, __shfl_xor_sync(~0U, value, 2));
}

#if __CUDA_ARCH__ >= 800
template <class T>
inline constexpr bool kOnTensorCores = std::is_same_v<T, Bf16>;
#else
template <class T>
inline constexpr bool kOnTensorCores = false;
#endif

/// Four matrices of 8 by 8. Each lane gives the address of one row.
template <bool kTransposed>
__device__ __forceinline__ void LoadMatrices(uint32_t (&to)[4], const void* row) {
  const uint32_t address = SharedAddress(row);
  if constexpr (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address)
                 : "memory");
  }
}

/// c += a b, for a of 16 by 16 and b of 16 by 8.
template <class Word>
__device__ __forceinline__ void MultiplyOnTensorCores(float (&c)[4], const Word (&a)[4], Word b_upper, Word b_lower) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_upper), "r"(b_lower));
}

/// A matrix in shared memory, of which each of a block's warps owns 16 rows.
template <class T, int kRows, int kCols>
struct alignas(16) WarpTile {
  /// Rows start in different banks.
  T cells[kRows][kCols + 16 / sizeof(T)];

  __device__ __forceinline__ T& At(int row, int col) { return cells[row][col]; }

  /// After it, the whole block sees all that its threads loaded.
  __device__ __forceinline__ static void AwaitLoads() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
  }

  /// c += (the warp's rows) b'.
  __device__ __forceinline__ void AddTimesTransposed(const WarpTile& b, WarpMatrix<kRows>& c) const {
    const auto* const own = cells + threadIdx.x / kWarpSize * 16;
    if constexpr (kOnTensorCores<T>) {
      const int lane = Lane();
#pragma unroll
      for (int k = 0; k < kCols; k += 16) {
        uint32_t left[4];
        LoadMatrices<false>(left, &own[lane % 16][k + lane / 16 * 8]);
#pragma unroll
        for (int n = 0; n < c.kGroups; n += 2) {
          uint32_t right[4];
          LoadMatrices<false>(right, &b.cells[n * 8 + lane / 16 * 8 + lane % 8][k + lane / 8 % 2 * 8]);
          MultiplyOnTensorCores(c.cells[n], left, right[0], right[1]);
          MultiplyOnTensorCores(c.cells[n + 1], left, right[2], right[3]);
        }
      }
    } else {
#pragma unroll 2
      for (int k = 0; k < kCols; ++k) {
        c.ForEach([&](float& cell, int n, int i) {
          cell += static_cast<float>(own[c.Row(i)][k]) * static_cast<float>(b.cells[c.Col(n, i)][k]);
        });
      }
    }
  }

  /// c += a (this).
  __device__ __forceinline__ void AddAfter(const WarpMatrix<kRows>& a, WarpMatrix<kCols>& c) const {
    const int lane = Lane();
    if constexpr (kOnTensorCores<T>) {
#pragma unroll
      for (int k = 0; k < kRows; k += 16) {
        uint32_t left[4];
        a.RoundSlice(k, left);
#pragma unroll
        for (int n = 0; n < c.kGroups; n += 2) {
          uint32_t right[4];
          LoadMatrices<true>(right, &cells[k + lane % 16][n * 8 + lane / 16 * 8]);
          MultiplyOnTensorCores(c.cells[n], left, right[0], right[1]);
          MultiplyOnTensorCores(c.cells[n + 1], left, right[2], right[3]);
        }
      }
    } else {
#pragma unroll
      for (int k = 0; k < a.kGroups; ++k) {
#pragma unroll 1
        for (int col = 0; col < 8; ++col) {
          const int holder = lane / 4 * 4 + col / 2;
          const float left[2]{__shfl_sync(~0U, col % 2 == 0 ? a.cells[k][0] : a.cells[k][1], holder),
                              __shfl_sync(~0U, col % 2 == 0 ? a.cells[k][2] : a.cells[k][3], holder)};
          c.ForEach([&](float& cell, int n, int i) {
            cell += left[i / 2] * static_cast<float>(cells[k * 8 + col][c.Col(n, i)]);
          });
        }
      }
    }
  }

  /// Comes between products and the use of their results.
  template <class... Matrices>
  __device__ __forceinline__ static void Finish(Matrices&... /*sums*/) {}
};

}  // namespace senone::detail
