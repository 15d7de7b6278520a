#pragma once

#include "nnet/component.h"

namespace senone {

/// y = x + scale * skip, of two inputs in that order.
class ScaledSum final : public SameDimComponent {
 public:
  ScaledSum(int64_t dim, float scale) : SameDimComponent(dim), scale_(scale) {}

  float scale() const { return scale_; }

  Traits GetTraits() const override { return {.works_in_place = true, .clears_padding = true}; }
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  float scale_;
};

}  // namespace senone
