#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <string>
#include <type_traits>

#include "cudamatrix/device.h"
#include "cudamatrix/element-type.h"
#include "cudamatrix/error.h"
#include "cudamatrix/launch/gpu-shapes.h"

namespace senone::detail {

inline cudaStream_t StreamOf(const Device& device) { return static_cast<cudaStream_t>(device.properties().stream); }

inline constexpr int kWarpSize = 32;

// In a block that is one row of threads.
__device__ __forceinline__ int Lane() { return static_cast<int>(threadIdx.x) % kWarpSize; }
__device__ __forceinline__ int Warp() { return static_cast<int>(threadIdx.x) / kWarpSize; }

/// The first statement of every kernel. From Hopper on, a kernel is started while the one before it still runs, which
/// hides its launch; this waits for that one's results, then lets the next one start in turn.
__device__ __forceinline__ void AwaitEarlierKernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

struct LaunchShape {
  dim3 grid;
  dim3 block;
  /// Beyond what the kernel declares.
  int shared_bytes = 0;
  /// How many blocks along x make a cluster, or 0 for no clusters.
  int cluster = 0;
};

/// Launches one kernel, which begins with AwaitEarlierKernels.
template <class... Parameters>
class KernelLauncher {
 public:
  explicit KernelLauncher(void (*kernel)(Parameters...)) : kernel_(kernel) {
    cudaFuncAttributes attributes{};
    if (cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess) generation_ = attributes.ptxVersion;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_processor_, kernel, kBlockThreads, 0);
  }

  /// The `__CUDA_ARCH__` of the code that will run, over 10. It may be earlier than the card.
  int generation() const { return generation_; }
  /// How many blocks of kBlockThreads run at once.
  int64_t ResidentBlocks(const Device& device) const {
    return int64_t{blocks_per_processor_} * device.properties().processors;
  }

  bool FitsClusters(const LaunchShape& shape) const {
    if (generation_ < 90) return false;
    Attributes attributes{};
    const cudaLaunchConfig_t config = Configure(shape, nullptr, attributes);
    int clusters = 0;
    if (cudaOccupancyMaxActiveClusters(&clusters, kernel_, &config) != cudaSuccess) cudaGetLastError();
    return clusters > 0;
  }

  void operator()(const char* name, const Device& device, const LaunchShape& shape,
                  const Parameters&... arguments) const {
    Attributes attributes{};
    const cudaLaunchConfig_t config = Configure(shape, StreamOf(device), attributes);
    const cudaError_t status = cudaLaunchKernelEx(&config, kernel_, arguments...);
    if (status != cudaSuccess) throw Error(std::string(name) + ": " + cudaGetErrorString(status));
  }
  void operator()(const char* name, const Device& device, dim3 grid, dim3 block, const Parameters&... arguments) const {
    (*this)(name, device, {grid, block}, arguments...);
  }

 private:
  using Attributes = cudaLaunchAttribute[2];

  cudaLaunchConfig_t Configure(const LaunchShape& shape, cudaStream_t stream, Attributes& attributes) const {
    if (shape.shared_bytes > allowed_bytes_)
      cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, allowed_bytes_ = shape.shared_bytes);
    if (shape.cluster > 8) cudaFuncSetAttribute(kernel_, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    attributes[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[0].val.programmaticStreamSerializationAllowed = 1;
    attributes[1].id = cudaLaunchAttributeClusterDimension;
    attributes[1].val.clusterDim = {static_cast<unsigned>(shape.cluster), 1, 1};
    // Code for an earlier generation has no wait in it, whatever it runs on.
    const unsigned count = generation_ < 90 ? 0 : shape.cluster > 0 ? 2 : 1;
    return {shape.grid, shape.block, static_cast<size_t>(shape.shared_bytes), stream, attributes, count};
  }

  void (*kernel_)(Parameters...);
  int generation_ = 0;
  int blocks_per_processor_ = 1;
  mutable int allowed_bytes_ = 0;
};

/// Whether this block is the last to get here of those that share its blockIdx.x. If so, it sees all their writes.
__device__ __forceinline__ bool IsLastOfParts(uint32_t* counters) {
  __threadfence();
  __syncthreads();
  // The counter wraps to zero, ready for the next launch.
  const bool counts = threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0;
  if (__syncthreads_or(counts && atomicInc(counters + blockIdx.x, gridDim.y - 1) == gridDim.y - 1) == 0) return false;
  __threadfence();
  return true;
}

/// N neighbouring values, aligned so that copying the pack is one load or store of up to 16 bytes.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T values[N];

  __device__ __forceinline__ ValueOf<T> Get(int i) const { return static_cast<ValueOf<T>>(values[i]); }
  __device__ __forceinline__ static Pack From(const ValueOf<T> (&wide)[N]) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < N; ++i) pack.values[i] = static_cast<T>(wide[i]);
    return pack;
  }
};

/// Pairs of bf16 stay in one register each, and are rounded by one instruction.
template <int N>
  requires(N > 1)
struct alignas(2 * N) Pack<Bf16, N> {
  uint32_t pairs[N / 2];

  __device__ __forceinline__ float Get(int i) const {
    return __uint_as_float(i % 2 == 0 ? pairs[i / 2] << 16U : pairs[i / 2] & 0xffff0000U);
  }
  __device__ __forceinline__ static Pack From(const float (&wide)[N]) {
    Pack pack;
#pragma unroll
    for (int i = 0; i < N; i += 2) {
#if __CUDA_ARCH__ >= 800
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pack.pairs[i / 2]) : "f"(wide[i + 1]), "f"(wide[i]));
#else
      pack.pairs[i / 2] = uint32_t{Bf16(wide[i + 1]).bits} << 16U | Bf16(wide[i]).bits;
#endif
    }
    return pack;
  }
};

template <int N, class T>
__device__ __forceinline__ auto LoadPack(const T* address) {
  return *reinterpret_cast<const Pack<T, N>*>(address);
}

template <int N, class T>
__device__ __forceinline__ void StorePack(T* address, const ValueOf<T> (&values)[N]) {
  const auto pack = Pack<T, N>::From(values);
  if constexpr (sizeof(pack) % sizeof(uint4) == 0) {
    // The compiler splits a plain store where it can merge parts of it with a store on another branch.
#pragma unroll
    for (size_t i = 0; i < sizeof(pack) / sizeof(uint4); ++i) {
      uint4 words;
      memcpy(&words, reinterpret_cast<const uint4*>(&pack) + i, sizeof(words));
      __stwb(reinterpret_cast<uint4*>(address) + i, words);
    }
  } else {
    *reinterpret_cast<Pack<T, N>*>(address) = pack;
  }
}

template <int N, class T>
SENONE_HOST_DEVICE bool IsPackAligned(const T* address) {
  return reinterpret_cast<uintptr_t>(address) % alignof(Pack<T, N>) == 0;
}

}  // namespace senone::detail
