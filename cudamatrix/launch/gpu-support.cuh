#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <string>
#include <type_traits>

#include "cudamatrix/device.h"
#include "cudamatrix/element-type.h"
#include "cudamatrix/error.h"

namespace senone::detail {

inline cudaStream_t StreamOf(const Device& device) { return static_cast<cudaStream_t>(device.properties().stream); }

inline void CheckLaunch(const char* name) {
  const cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) throw Error(std::string(name) + ": " + cudaGetErrorString(status));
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
  *reinterpret_cast<Pack<T, N>*>(address) = Pack<T, N>::From(values);
}

template <int N, class T>
SENONE_HOST_DEVICE bool IsPackAligned(const T* address) {
  return reinterpret_cast<uintptr_t>(address) % alignof(Pack<T, N>) == 0;
}

}  // namespace senone::detail
