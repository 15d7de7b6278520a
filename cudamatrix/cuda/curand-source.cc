#include "cudamatrix/cuda/curand-source.h"

#include <curand.h>
#include <fmt/core.h>

#include "cudamatrix/cuda/cuda-support.h"
#include "cudamatrix/error.h"

namespace senone {
namespace {

void Check(curandStatus_t status) {
  if (status != CURAND_STATUS_SUCCESS)
    throw Error(fmt::format("cuRAND failed with status {}", static_cast<int>(status)));
}

class CurandSource final : public RandomSource {
 public:
  CurandSource(cudaStream_t stream, uint64_t seed) {
    curandGenerator_t generator = nullptr;
    Check(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    generator_.reset(generator, curandDestroyGenerator);
    Check(curandSetStream(generator, stream));
    Check(curandSetPseudoRandomGeneratorSeed(generator, seed));
  }

  void Generate(Distribution distribution, float* values, int64_t count) override {
    Check(distribution == Distribution::kGaussian ? curandGenerateNormal(generator_.get(), values, count, 0, 1)
                                                  : curandGenerateUniform(generator_.get(), values, count));
  }

 private:
  CudaLibrary library_{"curand", CURAND_VER_MAJOR};
  SENONE_CUDA_IMPORT(library_, curandCreateGenerator);
  SENONE_CUDA_IMPORT(library_, curandDestroyGenerator);
  SENONE_CUDA_IMPORT(library_, curandGenerateNormal);
  SENONE_CUDA_IMPORT(library_, curandGenerateUniform);
  SENONE_CUDA_IMPORT(library_, curandSetPseudoRandomGeneratorSeed);
  SENONE_CUDA_IMPORT(library_, curandSetStream);

  std::shared_ptr<curandGenerator_st> generator_;
};

}  // namespace

std::unique_ptr<RandomSource> NewCurandSource(cudaStream_t stream, uint64_t seed) {
  return std::make_unique<CurandSource>(stream, seed);
}

}  // namespace senone
