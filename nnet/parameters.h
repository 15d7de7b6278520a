#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "nnet/network.h"

namespace senone {

/// bf16 where the device has fast products in it, else float.
ElementType DefaultPrecision(const Device& device);

/// A network's weights on a device. The trained ones share flat buffers, so an optimiser makes one pass over them all.
class Parameters {
 public:
  /// All values start at zero. `precision` is that of the activations and the products.
  Parameters(const Network& network, Device& device, ElementType precision);

  Device& device() const { return *values_.device(); }
  ElementType precision() const { return precision_; }
  const std::vector<ParameterSpec>& specs() const { return specs_; }
  Parameter operator[](size_t index) const;

  /// Draws the starting values and seeds dropout. A seed gives the same values on every device.
  void Initialize(uint32_t seed);
  /// Also sets the count of steps to zero.
  void SeedDropout(uint32_t seed);
  /// `values` holds the rows one after another.
  void Set(size_t index, std::span<const float> values);
  std::vector<float> Get(size_t index) const;

  /// Gradients take memory only once something trains.
  void AllocateGradients();
  /// All trained parameters, and the zeros between them, as one matrix. In float, `rounded` is `value` itself.
  Parameter Flat() const;
  /// The same for the trained parameters from `first` to `last`, as one row.
  Parameter Span(size_t first, size_t last) const;
  TrainingClock* clock() const { return clock_.data(); }

 private:
  Parameter View(int64_t offset, int64_t rows, int64_t cols, bool trained) const;

  std::vector<ParameterSpec> specs_;
  ElementType precision_;
  std::vector<int64_t> offsets_;
  int64_t trained_size_ = 0;
  CuVector<float> values_;  // The trained ones first.
  CuVector<Bf16> rounded_;
  CuVector<float> gradients_;
  CuVector<TrainingClock> clock_;
};

}  // namespace senone
