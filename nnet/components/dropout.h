#pragma once

#include "nnet/component.h"

namespace senone {

struct DropoutOptions {
  /// The share of values that training sets to zero, below 1.
  float rate = 0;
  /// Tells this layer's masks from the other layers'.
  uint32_t stream = 0;
};

/// In training, zeroes values at random and scales up the rest to keep the mean.
class Dropout final : public SameDimComponent {
 public:
  Dropout(int64_t dim, const DropoutOptions& options) : SameDimComponent(dim), options_(options) {}

  const DropoutOptions& options() const { return options_; }

  Traits GetTraits() const override { return {.works_in_place = true, .clears_padding = true}; }
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  DropoutOptions options_;
};

}  // namespace senone
