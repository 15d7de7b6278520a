#pragma once

#include <cublasLt.h>

#include <array>
#include <map>
#include <memory>

#include "cudamatrix/cuda/cuda-support.h"
#include "cudamatrix/device.h"

namespace senone {

/// Matrix products on cuBLASLt. Each shape's algorithm is chosen once, by rule and not by timing, so runs repeat.
class CublasProducts {
 public:
  CublasProducts(cudaStream_t stream, MemoryPool& memory);
  void Multiply(const Product& product);

 private:
  struct Plan {
    std::shared_ptr<cublasLtMatmulDescOpaque_t> operation;
    std::array<std::shared_ptr<cublasLtMatrixLayoutOpaque_t>, 3> layouts;
    cublasLtMatmulAlgo_t algorithm{};
  };
  using Key = std::array<int64_t, 13>;

  Plan MakePlan(const Product& product) const;
  void Check(cublasStatus_t status, const Product& product) const;

  CudaLibrary library_{"cublasLt", CUBLAS_VER_MAJOR};
  SENONE_CUDA_IMPORT(library_, cublasLtCreate);
  SENONE_CUDA_IMPORT(library_, cublasLtGetStatusString);
  SENONE_CUDA_IMPORT(library_, cublasLtMatmul);
  SENONE_CUDA_IMPORT(library_, cublasLtMatmulAlgoGetHeuristic);
  SENONE_CUDA_IMPORT(library_, cublasLtMatmulDescCreate);
  SENONE_CUDA_IMPORT(library_, cublasLtMatmulDescDestroy);
  SENONE_CUDA_IMPORT(library_, cublasLtMatmulDescSetAttribute);
  SENONE_CUDA_IMPORT(library_, cublasLtMatmulPreferenceCreate);
  SENONE_CUDA_IMPORT(library_, cublasLtMatmulPreferenceDestroy);
  SENONE_CUDA_IMPORT(library_, cublasLtMatmulPreferenceSetAttribute);
  SENONE_CUDA_IMPORT(library_, cublasLtMatrixLayoutCreate);
  SENONE_CUDA_IMPORT(library_, cublasLtMatrixLayoutDestroy);

  cudaStream_t stream_;
  cublasLtHandle_t handle_ = nullptr;
  MemoryPool::Block workspace_;
  std::map<Key, Plan> plans_;
};

}  // namespace senone
