#include <curand_kernel.h>

#include <algorithm>

#include "cudamatrix/cuda/cuda-random.h"
#include "cudamatrix/launch/gpu-support.cuh"
#include "cudamatrix/scalar-math.h"

namespace senone {
namespace {

using Distribution = RandomDraw::Distribution;

template <bool kGaussian>
__device__ __forceinline__ void Generate(curandStatePhilox4_32_10_t& state, float (&values)[4]) {
  const float4 drawn = kGaussian ? curand_normal4(&state) : curand_uniform4(&state);
  memcpy(values, &drawn, sizeof(drawn));
}

template <bool kGaussian>
__device__ __forceinline__ void Generate(curandStatePhilox4_32_10_t& state, double (&values)[2]) {
  const double2 drawn = kGaussian ? curand_normal2_double(&state) : curand_uniform2_double(&state);
  memcpy(values, &drawn, sizeof(drawn));
}

/// Each group of 16 bytes has a subsequence of its own, in which the draw's number picks the place.
template <Distribution kDistribution, class Real>
__global__ void __launch_bounds__(detail::kBlockThreads)
    DrawKernel(RandomDraw draw, Real* x, int64_t rows, int64_t cols, int64_t stride) {
  detail::AwaitEarlierKernels();
  constexpr int kGroup = 16 / sizeof(Real);
  const int64_t row_groups = CeilDiv(cols, kGroup);
  const auto probability = static_cast<Real>(draw.probability);
  for (int64_t group = blockIdx.x * blockDim.x + threadIdx.x; group < rows * row_groups;
       group += gridDim.x * blockDim.x) {
    curandStatePhilox4_32_10_t state;
    curand_init(draw.seed, group, 4 * draw.number, &state);
    Real values[kGroup];
    Generate<kDistribution == Distribution::kGaussian>(state, values);
    if constexpr (kDistribution == Distribution::kBernoulli) {
      for (Real& value : values) value = value <= probability ? 1 : 0;
    }
    const int64_t row = rows == 1 ? 0 : group / row_groups;
    const int64_t col = (group - row * row_groups) * kGroup;
    Real* target = x + row * stride + col;
    if (col + kGroup <= cols && detail::IsPackAligned<kGroup>(target)) {
      detail::StorePack<kGroup>(target, values);
      continue;
    }
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      if (col + i < cols) target[i] = values[i];
    }
  }
}

template <Distribution kDistribution, class Real>
void Fill(const RandomDraw& draw, MatrixView<Real> x) {
  static const detail::KernelLauncher kLaunch(DrawKernel<kDistribution, Real>);
  const int64_t blocks = CeilDiv(x.rows() * CeilDiv(x.cols(), 16 / sizeof(Real)), detail::kBlockThreads);
  kLaunch("CuRand", *x.device(), static_cast<unsigned>(std::min(blocks, 8 * kLaunch.ResidentBlocks(*x.device()))),
          detail::kBlockThreads, draw, x.data(), x.rows(), x.cols(), x.stride());
}

}  // namespace

void DrawOnGpu(const RandomDraw& draw, TensorView x) {
  WithReal(x.type(), [&]<class Real>() {
    if (draw.distribution == Distribution::kUniform) return Fill<Distribution::kUniform>(draw, x.As<Real>());
    if (draw.distribution == Distribution::kGaussian) return Fill<Distribution::kGaussian>(draw, x.As<Real>());
    Fill<Distribution::kBernoulli>(draw, x.As<Real>());
  });
}

}  // namespace senone
