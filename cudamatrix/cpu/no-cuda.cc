// Linked in place of cuda/ when the build has no CUDA toolkit.

#include "cudamatrix/collective.h"
#include "cudamatrix/device.h"
#include "cudamatrix/error.h"
#include "cudamatrix/gpus.h"

namespace senone {

bool Device::HasGpu() { return false; }

Device& Device::Gpu(int /*index*/) { throw Error("this build has no GPU support: it was made without nvcc"); }

int CountGpus() { return 0; }

int64_t FreeGpuBytes() { return 0; }

std::unique_ptr<Collective> NewNcclCollective(Device& gpu, int /*rank*/, int /*ranks*/,
                                              const std::function<void(std::span<char>)>& /*broadcast*/) {
  throw Error(gpu.properties().name + " is no GPU");
}

}  // namespace senone
