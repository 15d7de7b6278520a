#pragma once

#include "nnet/component.h"

// Components with a factor or a term for each column. One that is not trained starts no backward pass.

namespace senone {

/// y = x + shift. A shift that is trained is an Activation's bias.
class FixedShift final : public SameDimComponent {
 public:
  using SameDimComponent::SameDimComponent;

  Traits GetTraits() const override { return {.works_in_place = true, .clears_padding = true}; }
  std::vector<ParameterSpec> ParameterSpecs() const override {
    return {{.name = "shift", .cols = InputDim(), .trained = false}};
  }
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;
};

/// y = x * scale.
class ColumnScale final : public SameDimComponent {
 public:
  ColumnScale(int64_t dim, bool trained) : SameDimComponent(dim), trained_(trained) {}

  Traits GetTraits() const override {
    return {.backward_reads_inputs = trained_ ? 1 : 0, .works_in_place = true, .clears_padding = true};
  }
  std::vector<ParameterSpec> ParameterSpecs() const override {
    return {{.name = "scale", .cols = InputDim(), .centre = 1, .trained = trained_}};
  }
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  bool trained_;
};

/// y = x times one slope where x is positive, and times another elsewhere.
class ParametricRelu final : public SameDimComponent {
 public:
  using SameDimComponent::SameDimComponent;

  Traits GetTraits() const override {
    return {.backward_reads_inputs = 1, .works_in_place = true, .clears_padding = true};
  }
  std::vector<ParameterSpec> ParameterSpecs() const override {
    return {{.name = "positive_slope", .cols = InputDim(), .centre = 1},
            {.name = "negative_slope", .cols = InputDim()}};
  }
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;
};

}  // namespace senone
