#pragma once

#include "nnet/component.h"
#include "nnet/components/dropout.h"

namespace senone {

/// y = x + scale * other, of two inputs in that order. The planner may fuse a bias and then dropout into the second.
class ScaledSum final : public SameDimComponent {
 public:
  ScaledSum(int64_t dim, float scale, const DropoutOptions& dropout = {})
      : SameDimComponent(dim), scale_(scale), dropout_(dropout) {}

  float scale() const { return scale_; }

  Traits GetTraits() const override {
    return {.works_in_place = true,
            .clears_padding = true,
            .absorbs_input = 1,
            .passes_gradient = scale_ == 1 && dropout_.rate == 0};
  }
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  float scale_;
  DropoutOptions dropout_;
};

}  // namespace senone
