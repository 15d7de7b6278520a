#pragma once

#include <cstdint>

#include "nnet/component.h"

namespace senone {

/// A row is `patches` runs of `channels` values. A pool takes `size` neighbouring runs, and the next starts `step` on.
struct PoolLayout {
  int patches;
  int channels;
  int size;
  int step;

  SENONE_HOST_DEVICE int Pools() const { return 1 + (patches - size) / step; }
};

enum class PoolFunction : uint8_t { kMax, kMean };

/// Each channel's largest or mean value in each pool, within a frame. Equal largest values each get the gradient.
class PatchPooling final : public Component {
 public:
  PatchPooling(const PoolLayout& layout, PoolFunction function) : layout_(layout), function_(function) {}

  int64_t InputDim() const override { return int64_t{layout_.patches} * layout_.channels; }
  int64_t OutputDim() const override { return int64_t{layout_.Pools()} * layout_.channels; }
  Traits GetTraits() const override {
    const bool compares = function_ == PoolFunction::kMax;
    return {.backward_reads_inputs = compares ? 1 : 0, .backward_reads_output = compares};
  }
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  PoolLayout layout_;
  PoolFunction function_;
};

}  // namespace senone
