#include "cudamatrix/cuda/cuda-support.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "cudamatrix/gpus.h"

namespace senone {

void CheckCuda(cudaError_t status, const char* what) {
  if (status != cudaSuccess) throw Error(fmt::format("{}: {}", what, cudaGetErrorString(status)));
}

int CountGpus() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

int64_t FreeGpuBytes() {
  size_t free = 0;
  size_t total = 0;
  CheckCuda(cudaMemGetInfo(&free, &total), "asking for the GPU's free memory");
  return static_cast<int64_t>(free);
}

SharedLibrary OpenCudaLibrary(const char* stem, int major_version) {
  return {fmt::format("lib{}.so.{}", stem, major_version), "put CUDA's libraries on LD_LIBRARY_PATH"};
}

}  // namespace senone
