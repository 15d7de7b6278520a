#pragma once

#include <cstdint>

#include "cudamatrix/device.h"
#include "cudamatrix/views.h"

namespace senone {

/// Seeded random matrices of float or double. A seed repeats its values on one kind of device; the CPU's and the GPU's
/// differ.
class CuRand {
 public:
  CuRand(Device& device, uint64_t seed) : device_(device), seed_(seed) {}

  /// Uniform in (0, 1].
  void RandUniform(TensorView x) { Fill("RandUniform", RandomDraw::Distribution::kUniform, 0, x); }
  /// Mean 0 and variance 1.
  void RandGaussian(TensorView x) { Fill("RandGaussian", RandomDraw::Distribution::kGaussian, 0, x); }
  /// 1 with this probability, and otherwise 0.
  void RandBernoulli(double probability, TensorView x) {
    Fill("RandBernoulli", RandomDraw::Distribution::kBernoulli, probability, x);
  }

 private:
  void Fill(const char* name, RandomDraw::Distribution distribution, double probability, TensorView x);

  Device& device_;
  uint64_t seed_;
  uint64_t draws_ = 0;
};

}  // namespace senone
