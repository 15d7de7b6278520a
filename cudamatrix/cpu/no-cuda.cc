// Linked in place of cuda/ when the build has no CUDA toolkit.

#include "cudamatrix/device.h"
#include "cudamatrix/error.h"

namespace senone {

bool Device::HasGpu() { return false; }

Device& Device::Gpu(int /*index*/) { throw Error("this build has no GPU support: it was made without nvcc"); }

}  // namespace senone
