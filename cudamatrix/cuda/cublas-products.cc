#include "cudamatrix/cuda/cublas-products.h"

#include <fmt/core.h>

#include <bit>

#include "cudamatrix/error.h"

namespace senone {
namespace {

constexpr size_t kWorkspaceBytes = size_t{32} << 20U;  // What cuBLAS recommends for Hopper.

cudaDataType_t CudaType(ElementType type) {
  if (type == ElementType::kBf16) return CUDA_R_16BF;
  return type == ElementType::kFloat ? CUDA_R_32F : CUDA_R_64F;
}

/// In bytes, up to the 16 that the fastest kernels need.
uint32_t Alignment(ConstTensorView view) {
  const uintptr_t bits =
      reinterpret_cast<uintptr_t>(view.data()) | static_cast<uintptr_t>(view.stride() * SizeOf(view.type()));
  return 1U << static_cast<unsigned>(std::countr_zero(bits | 16U));
}

}  // namespace

CublasProducts::CublasProducts(cudaStream_t stream, MemoryPool& memory)
    : stream_(stream), workspace_(memory.Allocate(kWorkspaceBytes)) {
  if (const cublasStatus_t status = cublasLtCreate(&handle_); status != CUBLAS_STATUS_SUCCESS) {
    throw Error(fmt::format("starting cuBLAS: {}", cublasLtGetStatusString(status)));
  }
}

// cuBLAS is column-major, and to it our matrices are their transposes. So it computes c' = op(b)' op(a)', b first.
CublasProducts::Plan CublasProducts::MakePlan(const Product& p) const {
  Plan plan;
  const bool is_double = p.a.type() == ElementType::kDouble;
  cublasLtMatmulDesc_t operation = nullptr;
  Check(cublasLtMatmulDescCreate(&operation, is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                                 is_double ? CUDA_R_64F : CUDA_R_32F),
        p);
  plan.operation.reset(operation, cublasLtMatmulDescDestroy);
  const auto set_transpose = [&](cublasLtMatmulDescAttributes_t which, bool transpose) {
    const cublasOperation_t value = transpose ? CUBLAS_OP_T : CUBLAS_OP_N;
    Check(cublasLtMatmulDescSetAttribute(operation, which, &value, sizeof value), p);
  };
  set_transpose(CUBLASLT_MATMUL_DESC_TRANSA, p.transpose_b);
  set_transpose(CUBLASLT_MATMUL_DESC_TRANSB, p.transpose_a);

  const std::array<ConstTensorView, 3> views{p.b, p.a, p.c};
  for (size_t i = 0; i < views.size(); ++i) {
    cublasLtMatrixLayout_t layout = nullptr;
    Check(cublasLtMatrixLayoutCreate(&layout, CudaType(views[i].type()), views[i].cols(), views[i].rows(),
                                     views[i].stride()),
          p);
    plan.layouts[i].reset(layout, cublasLtMatrixLayoutDestroy);
  }

  cublasLtMatmulPreference_t preference = nullptr;
  Check(cublasLtMatmulPreferenceCreate(&preference), p);
  const std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> owner(preference, cublasLtMatmulPreferenceDestroy);
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t which, auto value) {
    Check(cublasLtMatmulPreferenceSetAttribute(preference, which, &value, sizeof value), p);
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{kWorkspaceBytes});
  // The parts of a split sum are never rounded to bf16.
  if (p.c.type() == ElementType::kBf16)
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, Alignment(p.b));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, Alignment(p.a));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, Alignment(p.c));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, Alignment(p.c));

  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  Check(cublasLtMatmulAlgoGetHeuristic(handle_, operation, plan.layouts[0].get(), plan.layouts[1].get(),
                                       plan.layouts[2].get(), plan.layouts[2].get(), preference, 1, &best, &found),
        p);
  if (found == 0) Check(CUBLAS_STATUS_NOT_SUPPORTED, p);
  plan.algorithm = best.algo;
  return plan;
}

void CublasProducts::Multiply(const Product& p) {
  const Key key{p.c.rows(),         p.c.cols(),     p.InnerDim(),   p.a.stride(),   p.b.stride(),
                p.c.stride(),       Alignment(p.a), Alignment(p.b), Alignment(p.c), SizeOf(p.a.type()),
                SizeOf(p.c.type()), p.transpose_a,  p.transpose_b};
  auto known = plans_.find(key);
  if (known == plans_.end()) known = plans_.emplace(key, MakePlan(p)).first;
  const Plan& plan = known->second;

  const auto run = [&](auto alpha, auto beta) {
    Check(cublasLtMatmul(handle_, plan.operation.get(), &alpha, p.b.data(), plan.layouts[0].get(), p.a.data(),
                         plan.layouts[1].get(), &beta, p.c.data(), plan.layouts[2].get(), p.c.data(),
                         plan.layouts[2].get(), &plan.algorithm, workspace_.get(), kWorkspaceBytes, stream_),
          p);
  };
  if (p.a.type() == ElementType::kDouble) return run(p.alpha, p.beta);
  run(static_cast<float>(p.alpha), static_cast<float>(p.beta));
}

void CublasProducts::Check(cublasStatus_t status, const Product& p) const {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(fmt::format("AddMatMat of {} and {} in {}: cuBLAS: {}", ShapeText(p.a.rows(), p.a.cols()),
                          ShapeText(p.b.rows(), p.b.cols()), NameOf(p.a.type()), cublasLtGetStatusString(status)));
}

}  // namespace senone
