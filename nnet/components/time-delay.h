#pragma once

#include "nnet/component.h"

namespace senone {

/// A convolution over time, without bias; at width 1, a plain linear layer. The weight has a row for each output, and
/// the taps side by side, earliest first.
class TimeDelay final : public Component {
 public:
  TimeDelay(int64_t input_dim, int64_t output_dim, const TimeContext& context = {}, bool semi_orthogonal = false)
      : input_dim_(input_dim), output_dim_(output_dim), context_(context), semi_orthogonal_(semi_orthogonal) {}

  int64_t InputDim() const override { return input_dim_; }
  int64_t OutputDim() const override { return output_dim_; }
  Traits GetTraits() const override {
    return {.backward_reads_inputs = 1, .is_product = true, .accumulates = true, .is_separable = true};
  }
  TimeContext Context() const override { return context_; }
  std::vector<ParameterSpec> ParameterSpecs() const override;
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  /// Taps' frames side by side, and the weight's columns for them.
  struct Taps {
    ConstTensorView frames;
    int64_t first_col;
  };

  /// For tiles, rows may overlap, which libraries refuse. Spliced taps are a copy.
  enum class TapsForm : uint8_t { kApart, kForTiles, kSpliced };

  std::vector<Taps> InputTaps(ConstTensorView x, TapsForm form) const;
  std::vector<Product> OutputTerms(const Pass& pass, TapsForm form) const;
  std::vector<Product> WeightGradientTerms(const Pass& pass, TapsForm form) const;
  bool SetWeightGradientInTiles(const Pass& pass) const;
  bool SplicesOutputGradient(const Pass& pass) const;
  void BackwardFromSplicedGradient(const Pass& pass, TensorView dx, MatrixView<float> gradient) const;
  std::vector<Product> InputGradientTerms(const Pass& pass) const;
  void ScatterInputGradient(const Pass& pass) const;

  int64_t input_dim_;
  int64_t output_dim_;
  TimeContext context_;
  bool semi_orthogonal_;
};

}  // namespace senone
