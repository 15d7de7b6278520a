#pragma once

#include <optional>

#include "nnet/component.h"
#include "nnet/components/dropout.h"

namespace senone {

/// The neighbours that a batch norm can take into its own passes over memory, in their order around it.
struct BatchNormNeighbours {
  bool bias = false;
  bool relu = false;
  std::optional<DropoutOptions> dropout = {};
  /// Of a second input, which is added last.
  std::optional<float> skip_scale = {};
};

/// y = (x - mean) / sqrt(variance + 0.001) for each column, with no learned scale or shift, as in Kaldi. Training
/// takes the batch's statistics, and keeps running averages of them for inference.
class BatchNorm final : public SameDimComponent {
 public:
  static constexpr float kEpsilon = 1e-3F;

  explicit BatchNorm(int64_t dim, const BatchNormNeighbours& neighbours = {})
      : SameDimComponent(dim), neighbours_(neighbours) {}

  const BatchNormNeighbours& neighbours() const { return neighbours_; }

  Traits GetTraits() const override {
    return {.backward_reads_inputs = BackwardReadsOutput() ? 0 : 1,
            .backward_reads_output = BackwardReadsOutput(),
            .works_in_place = true,
            .clears_padding = true,
            .absorbs_input = 0,
            .absorbs_gradient = true,
            .skip_scale = neighbours_.skip_scale.value_or(0)};
  }
  std::vector<ParameterSpec> ParameterSpecs() const override;
  int64_t SavedRows(const PassSizes& sizes) const override;
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  /// The next product keeps the output anyway, so the input then takes no memory.
  bool BackwardReadsOutput() const { return !neighbours_.dropout && !neighbours_.skip_scale; }

  BatchNormNeighbours neighbours_;
};

}  // namespace senone
