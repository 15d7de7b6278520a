#pragma once

#include "nnet/component.h"

namespace senone {

/// One row for each utterance: the means of its columns, then their standard deviations. Variances are floored at
/// 1e-10, and a floored one has no gradient.
class StatisticsPooling final : public Component {
 public:
  explicit StatisticsPooling(int64_t input_dim) : input_dim_(input_dim) {}

  int64_t InputDim() const override { return input_dim_; }
  int64_t OutputDim() const override { return 2 * input_dim_; }
  Traits GetTraits() const override { return {.backward_reads_input = true}; }
  TimeContext Context() const override { return {.pools = true}; }
  int64_t SavedRows(int64_t utterances) const override;
  void Forward(const Pass& pass) const override;
  void Backward(const Pass& pass) const override;

 private:
  int64_t input_dim_;
};

}  // namespace senone
