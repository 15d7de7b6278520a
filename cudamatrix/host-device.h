#pragma once

/// Marks a function that runs on the CPU and, when nvcc compiles it, on the GPU.
#ifdef __CUDACC__
#define SENONE_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define SENONE_HOST_DEVICE inline
#endif
