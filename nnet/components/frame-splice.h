#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nnet/component.h"

namespace senone {

/// The frames at some offsets from the current one, side by side. An utterance's first and last frames stand for those
/// outside it, so it needs no gaps. Its parameter is untrained, and its owner sets it to `Table()`.
class FrameSplice final : public Component {
 public:
  FrameSplice(int64_t input_dim, std::span<const int32_t> offsets)
      : input_dim_(input_dim), offsets_(offsets.begin(), offsets.end()) {}

  const std::vector<float>& Table() const { return offsets_; }

  int64_t InputDim() const override { return input_dim_; }
  int64_t OutputDim() const override { return input_dim_ * std::ssize(offsets_); }
  Traits GetTraits() const override { return {}; }
  std::vector<ParameterSpec> ParameterSpecs() const override {
    return {{.name = "offsets", .cols = std::ssize(offsets_), .trained = false}};
  }
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  int64_t input_dim_;
  std::vector<float> offsets_;
};

}  // namespace senone
