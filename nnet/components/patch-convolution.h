#pragma once

#include <cstdint>
#include <vector>

#include "nnet/component.h"
#include "nnet/components/column-map.h"

namespace senone {

/// A row is `bands` runs of `band_dim` values. A patch takes `size` neighbours from the same place in every band, and
/// the next starts `step` on.
struct PatchLayout {
  int64_t bands;
  int64_t band_dim;
  int64_t size;
  int64_t step;

  int64_t Patches() const { return 1 + (band_dim - size) / step; }
  int64_t PatchDim() const { return bands * size; }
};

/// An affine map of each patch of a frame; the output holds one patch's results after another. Its parameters are
/// `weight` (filters x PatchDim), `bias`, and an untrained one that its owner sets to `Table()`.
class PatchConvolution final : public Component {
 public:
  PatchConvolution(const PatchLayout& layout, int64_t filters);

  const std::vector<float>& Table() const { return map_.table(); }

  int64_t InputDim() const override { return map_.input_dim(); }
  int64_t OutputDim() const override { return layout_.Patches() * filters_; }
  Traits GetTraits() const override { return {.backward_reads_inputs = 1, .is_product = true}; }
  std::vector<ParameterSpec> ParameterSpecs() const override;
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  struct Chunk;
  std::vector<Chunk> Chunks(ConstTensorView x) const;

  PatchLayout layout_;
  int64_t filters_;
  ColumnMap map_;
};

}  // namespace senone
