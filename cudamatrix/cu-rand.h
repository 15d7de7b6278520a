#pragma once

#include <cstdint>
#include <memory>

#include "cudamatrix/device.h"
#include "cudamatrix/views.h"

namespace senone {

/// Seeded random matrices. A seed repeats its values on one kind of device; the CPU's and the GPU's differ.
class CuRand {
 public:
  CuRand(Device& device, uint64_t seed) : device_(device), source_(device.NewRandomSource(seed)) {}

  /// Uniform in (0, 1].
  void RandUniform(MatrixView<float> x) { Fill("RandUniform", Distribution::kUniform, x); }
  /// Mean 0 and variance 1.
  void RandGaussian(MatrixView<float> x) { Fill("RandGaussian", Distribution::kGaussian, x); }

 private:
  void Fill(const char* name, Distribution distribution, MatrixView<float> x);

  Device& device_;
  std::unique_ptr<RandomSource> source_;
};

}  // namespace senone
