#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cudamatrix/launch/gpu-support.cuh"
#include "cudamatrix/launch/sums.h"
#include "cudamatrix/scalar-math.h"

// From each thread's sums of its columns to their totals.

namespace senone::detail {

/// Where a block's cells begin, and the threads that have sums. Any others have ended.
struct BlockOrigin {
  int64_t segment;
  int64_t col;
  dim3 threads;
};

/// Adds up the block's threads that share columns, in a fixed order, and calls `use(total, segment, col)`.
template <int N, class Real, int kSums, class Finish, class Use>
__device__ __forceinline__ void AddUpBlock(const Domain& domain, BlockOrigin origin, Sums<Real, kSums> (&own)[N],
                                           Real (&shared)[kSums][kBlockThreads * N], const Use& use) {
  const unsigned thread = (threadIdx.z * origin.threads.y + threadIdx.y) * origin.threads.x + threadIdx.x;
  const unsigned tile_cols = origin.threads.x * N;
#pragma unroll
  for (int sum = 0; sum < kSums; ++sum) {
#pragma unroll
    for (int i = 0; i < N; ++i) shared[sum][thread * N + i] = SumAt(own[i], sum);
  }
  __syncthreads();
  for (unsigned cell = thread; cell < origin.threads.z * tile_cols;
       cell += origin.threads.x * origin.threads.y * origin.threads.z) {
    const unsigned z = cell / tile_cols;
    const unsigned col = cell % tile_cols;
    Sums<Real, kSums> total{};
#pragma unroll 8
    for (unsigned y = z * origin.threads.y; y < (z + 1) * origin.threads.y; ++y) {
      Sums<Real, kSums> other;
#pragma unroll
      for (int sum = 0; sum < kSums; ++sum) SumAt(other, sum) = shared[sum][y * tile_cols + col];
      Finish::template Merge<kSums>(total, other);
    }
    if (origin.segment + z < domain.num_segments && origin.col + col < domain.cols)
      use(total, origin.segment + z, origin.col + col);
  }
}

/// Where blocks share columns, each only stores its part, for FinishParts.
template <int N, class Real, int kSums, class Finish>
__device__ __forceinline__ void FinishBlock(const Domain& domain, BlockOrigin origin, Sums<Real, kSums> (&own)[N],
                                            const PartialSums<Real, kSums>& partial, const Finish& finish,
                                            Real (&shared)[kSums][kBlockThreads * N]) {
  const auto use = [&](const Sums<Real, kSums>& total, int64_t segment, int64_t col) {
    if (partial.values != nullptr) {
      for (int sum = 0; sum < kSums; ++sum) partial.Part(segment, blockIdx.y, sum)[col] = SumAt(total, sum);
    } else if (domain.HasSums(segment)) {
      finish(total, segment, col);
    }
  };
  AddUpBlock<N, Real, kSums, Finish>(domain, origin, own, shared, use);
}

/// The grid's x counts column tiles within segments.
template <class Real, int kSums, class Finish>
__global__ void __launch_bounds__(kBlockThreads)
    FinishPartsKernel(Domain domain, unsigned tiles, PartialSums<Real, kSums> partial, Finish finish) {
  constexpr int kAtOnce = 8;
  AwaitEarlierKernels();
  const BlockOrigin origin{blockIdx.x / tiles, int64_t{blockIdx.x % tiles} * blockDim.x, blockDim};
  const int64_t col = origin.col + threadIdx.x;
  Sums<Real, kSums> own[1] = {};
  for (unsigned first = threadIdx.y; first < partial.parts && col < domain.cols; first += kAtOnce * blockDim.y) {
    Sums<Real, kSums> others[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce * kSums; ++i) {
      if (const unsigned part = first + i / kSums * blockDim.y; part < partial.parts)
        SumAt(others[i / kSums], i % kSums) = partial.Part(origin.segment, part, i % kSums)[col];
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) Finish::template Merge<kSums>(own[0], others[i]);
  }
  __shared__ Real shared[kSums][kBlockThreads];
  FinishBlock<1, Real, kSums>(domain, origin, own, {}, finish, shared);
}

/// A second launch is sooner done than the last block of the first would be, which must wait for a fence and a counter.
template <class Real, int kSums, class Finish>
void FinishParts(const char* name, const Domain& domain, const PartialSums<Real, kSums>& partial,
                 const Finish& finish) {
  if constexpr (kSums > 0) {
    if (partial.values == nullptr) return;
    static const KernelLauncher kLaunch(FinishPartsKernel<Real, kSums, Finish>);
    const auto ways = std::min(std::bit_ceil(static_cast<unsigned>(CeilDiv(partial.parts, 8))), 32U);
    const auto tiles = static_cast<unsigned>(CeilDiv(domain.cols, kBlockThreads / ways));
    kLaunch(name, *domain.device, dim3(tiles * domain.num_segments), dim3(kBlockThreads / ways, ways), domain, tiles,
            partial, finish);
  }
}

}  // namespace senone::detail
