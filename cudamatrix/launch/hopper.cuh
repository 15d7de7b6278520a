#pragma once

#include <cuda.h>

#include "cudamatrix/launch/warp-products.cuh"

// Instructions that came with Hopper. Code that calls them checks `__CUDA_ARCH__`, and has a general path beside them.

namespace senone::detail {

/// Lives in shared memory. A phase ends when its arrivals have come, and as many bytes as they announced.
class ByteBarrier {
 public:
  /// One thread calls it, before a barrier across all who use it.
  __device__ __forceinline__ void Initialize(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(Address()), "r"(arrivals) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  /// A whole warp calls it, and counts once.
  __device__ __forceinline__ void ArriveAsWarp() {
    asm volatile(
        "{ .reg .pred p; elect.sync _|p, 0xffffffff; @p mbarrier.arrive.shared::cta.b64 _, [%0]; }" ::"r"(Address())
        : "memory");
  }
  __device__ __forceinline__ void ArriveExpecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(Address()), "r"(bytes) : "memory");
  }
  /// Phases count from 0.
  __device__ __forceinline__ void AwaitPhase(int phase) {
    uint32_t ended = 0;
    while (ended == 0) {  // NOLINT(bugprone-infinite-loop): the instruction sets it.
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(ended)
                   : "r"(Address()), "r"(phase & 1)
                   : "memory");
    }
  }
  __device__ __forceinline__ uint32_t Address() const { return SharedAddress(&state_); }

 private:
  uint64_t state_;
};

/// True in one lane of a whole warp. The compiler then knows that it is alone, and gives it the uniform registers.
__device__ __forceinline__ bool IsElected() {
  uint32_t elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}

/// The reverse of LoadMatrices<false>.
__device__ __forceinline__ void StoreMatrices(void* row, const uint32_t (&from)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(SharedAddress(row)),
               "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
               : "memory");
}

__device__ __forceinline__ void PrefetchLine(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

__device__ __forceinline__ void PrefetchMap(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

// The copy engine moves boxes of the matrix that a map describes. Each is named by its first cell.

__device__ __forceinline__ void LoadBox(const CUtensorMap& map, int col, int row, uint32_t to,
                                        const ByteBarrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
          to),
      "l"(&map), "r"(col), "r"(row), "r"(barrier.Address())
      : "memory");
}

__device__ __forceinline__ void StoreBox(const CUtensorMap& map, uint32_t from, int col, int row) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&map), "r"(col),
               "r"(row), "r"(from)
               : "memory");
}

/// For this thread's stores, whose shared memory may then be used again.
__device__ __forceinline__ void AwaitStoredBoxesRead() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__device__ __forceinline__ void SyncCluster() {
  asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");
}

/// What to add to an address in this block's shared memory to get the same place in another block of the cluster.
__device__ __forceinline__ uint32_t OffsetToBlock(const void* any_shared, int block) {
  uint32_t there = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(there) : "r"(SharedAddress(any_shared)), "r"(block));
  return there - SharedAddress(any_shared);
}

/// Stores to the shared memory of the block that is `offset` away, and counts the bytes at its barrier.
__device__ __forceinline__ void Send(uint4 words, const void* to, const ByteBarrier& barrier, uint32_t offset) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
                   SharedAddress(to) + offset),
               "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w), "r"(barrier.Address() + offset)
               : "memory");
}

__device__ __forceinline__ void Send(uint32_t word, const void* to, const ByteBarrier& barrier, uint32_t offset) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(
                   SharedAddress(to) + offset),
               "r"(word), "r"(barrier.Address() + offset)
               : "memory");
}

}  // namespace senone::detail
