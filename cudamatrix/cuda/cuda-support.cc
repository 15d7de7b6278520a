#include "cudamatrix/cuda/cuda-support.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {

void CheckCuda(cudaError_t status, const char* what) {
  if (status != cudaSuccess) throw Error(fmt::format("{}: {}", what, cudaGetErrorString(status)));
}

CudaLibrary::CudaLibrary(const char* stem, int major_version)
    : file_(fmt::format("lib{}.so.{}", stem, major_version)), handle_(dlopen(file_.c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) throw Error(fmt::format("{} (put CUDA's libraries on LD_LIBRARY_PATH)", dlerror()));
}

void* CudaLibrary::FindSymbol(const char* name) const {
  void* symbol = dlsym(handle_, name);
  if (symbol == nullptr) throw Error(fmt::format("{} has no function {}", file_, name));
  return symbol;
}

}  // namespace senone
