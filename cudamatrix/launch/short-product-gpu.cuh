#pragma once

#include <cstdint>

#include "cudamatrix/launch/gpu-support.cuh"
#include "cudamatrix/launch/triangle-support.h"

// The triangle of x x' for an x with few columns. cuBLAS would make the whole square, and moving that through memory
// costs more than this arithmetic.

namespace senone::detail {

inline constexpr int kShortProductSide = 64;

/// A block makes one tile, and a thread 4 by 4 cells of it that lie 16 apart.
template <class T, class Finish>
__global__ void __launch_bounds__(kBlockThreads) ShortProductKernel(StridedMatrix<T> x, Finish finish) {
  AwaitEarlierKernels();
  constexpr int kOwn = 4;
  constexpr int kLanes = kShortProductSide / kOwn;
  constexpr int kChunk = 32;
  // Neighbouring threads read neighbouring 16 bytes, so that no two meet in a bank.
  constexpr int kPack = 16 / sizeof(T);
  __shared__ Pack<T, kPack> bands[2][kChunk][kOwn / kPack][kLanes];
  const TriangleCell tile = TriangleCellAt(blockIdx.x);
  const int starts[2] = {tile.row * kShortProductSide, tile.col * kShortProductSide};
  const int thread = static_cast<int>(threadIdx.x);
  const int down = thread / kLanes;
  const int across = thread % kLanes;

  T sums[kOwn][kOwn] = {};
  for (int first = 0; first < x.cols; first += kChunk) {
    __syncthreads();
#pragma unroll
    for (int slot = 0; slot < 2 * kChunk / kLanes; ++slot) {
      const int col = slot / 2 * kLanes + down;
#pragma unroll
      for (int i = 0; i < kOwn; ++i) {
        const int row = starts[slot % 2] + i * kLanes + across;
        bands[slot % 2][col][i / kPack][across].values[i % kPack] =
            row < x.rows && first + col < x.cols ? x.data[row * x.row_step + (first + col) * x.col_step] : 0;
      }
    }
    __syncthreads();
#pragma unroll 8
    for (int col = 0; col < Min(x.cols - first, int{kChunk}); ++col) {
      T left[kOwn];
      T right[kOwn];
#pragma unroll
      for (int i = 0; i < kOwn; ++i) {
        left[i] = bands[0][col][i / kPack][down].values[i % kPack];
        right[i] = bands[1][col][i / kPack][across].values[i % kPack];
      }
#pragma unroll
      for (int i = 0; i < kOwn * kOwn; ++i) sums[i / kOwn][i % kOwn] += left[i / kOwn] * right[i % kOwn];
    }
  }

  // All old values are fetched before any is replaced, so that the loads overlap.
  const auto for_each_cell = [&](const auto& use) {
#pragma unroll
    for (int i = 0; i < kOwn * kOwn; ++i) {
      const int row = starts[0] + i / kOwn * kLanes + down;
      const int col = starts[1] + i % kOwn * kLanes + across;
      if (row < x.rows && col <= row) use(i, PackedSize(row) + col);
    }
  };
  decltype(finish.Updated(0, T{})) results[kOwn * kOwn];
  for_each_cell([&](int i, int64_t index) { results[i] = finish.Updated(index, sums[i / kOwn][i % kOwn]); });
  for_each_cell([&](int i, int64_t index) { finish.y[index] = results[i]; });
}

template <class T, class Finish>
void LaunchShortProduct(const char* name, Device& device, const StridedMatrix<T>& x, const Finish& finish) {
  static const KernelLauncher kLaunch(ShortProductKernel<T, Finish>);
  kLaunch(name, device, static_cast<unsigned>(PackedSize(CeilDiv(x.rows, kShortProductSide))), kBlockThreads, x,
          finish);
}

}  // namespace senone::detail
