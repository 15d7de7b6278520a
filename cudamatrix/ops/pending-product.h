#pragma once

#include <span>
#include <vector>

#include "cudamatrix/ops/product-tiles.h"

namespace senone {

/// A sum of products that waits for the sweep over its result, so that one kernel does both and the result need not go
/// through memory. The sweep reads it with the operand Fresh.
class PendingProduct {
 public:
  PendingProduct() = default;
  /// With `keeps_result`, it is stored for later readers too.
  explicit PendingProduct(bool keeps_result) : keeps_result_(keeps_result) {}

  /// Takes the terms if the device can fuse them and gains by it. Otherwise it gives false, and the caller runs them.
  bool Offer(std::span<const Product> terms, TensorView whole);

  bool Empty() const { return terms_.empty(); }
  const std::vector<Product>& terms() const { return terms_; }
  TensorView whole() const { return whole_; }
  bool keeps_result() const { return keeps_result_; }
  /// With that of the sweep.
  OpCost Cost(const char* name, const OpCost& sweep) const;

 private:
  std::vector<Product> terms_;
  TensorView whole_;
  bool keeps_result_ = false;
};

}  // namespace senone
