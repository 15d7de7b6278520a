#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "src/speakers/backend/back-end.h"
#include "src/speakers/backend/row-ops.h"

namespace senone {

/// y = transform (x - mean) for each row x, on a device. `mean` and `transform` are as in a Projection.
class AffineMap {
 public:
  AffineMap(Device& device, int64_t input_dim, const std::vector<double>& mean, const HostMatrix<double>& transform);

  CuMatrix<double> operator()(CuMatrix<double> x) const;

 private:
  /// Empty for the identity.
  CuMatrix<double> linear_;
  /// Empty if the whole map is the identity.
  CuVector<double> offset_;
};

/// Brings embeddings to a device and through a Projection.
class Projector {
 public:
  Projector(Device& device, int64_t input_dim, const Projection& projection);

  CuMatrix<double> operator()(const Embeddings& embeddings, std::span<const int32_t> rows) const;

 private:
  Device& device_;
  AffineMap affine_;
  bool normalizes_;
};

}  // namespace senone
