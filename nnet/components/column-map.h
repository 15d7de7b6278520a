#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nnet/component.h"

namespace senone {

/// Which input column each output column copies, and the reverse, as one table. A component has no memory on the device
/// but its parameters, so the table is an untrained one, which its owner sets to `table()`.
class ColumnMap {
 public:
  /// An output that nothing reads: it holds anything, and its gradient is left out.
  static constexpr int32_t kUnused = -1;
  /// A float holds every integer up to here.
  static constexpr int64_t kMaxColumns = int64_t{1} << 24U;

  ColumnMap(int64_t input_dim, std::span<const int32_t> sources);

  int64_t input_dim() const { return input_dim_; }
  int64_t output_dim() const { return output_dim_; }
  const std::vector<float>& table() const { return table_; }
  ParameterSpec TableSpec() const { return {.name = "columns", .cols = std::ssize(table_), .trained = false}; }

  static void Gather(const Parameter& table, ConstTensorView x, TensorView y);
  /// Each column of `dx` becomes the sum of the columns of `dy` that copied it.
  static void SumBack(const Parameter& table, ConstTensorView dy, TensorView dx);

 private:
  int64_t input_dim_;
  int64_t output_dim_;
  /// The sources; where each input's list of readers starts, and the last one ends; those lists.
  std::vector<float> table_;
};

/// Any columns of its input, in any order and with repeats. Its parameter is `Table()`.
class ColumnGather final : public Component {
 public:
  ColumnGather(int64_t input_dim, std::span<const int32_t> sources) : map_(input_dim, sources) {}

  const std::vector<float>& Table() const { return map_.table(); }

  int64_t InputDim() const override { return map_.input_dim(); }
  int64_t OutputDim() const override { return map_.output_dim(); }
  Traits GetTraits() const override { return {}; }
  std::vector<ParameterSpec> ParameterSpecs() const override { return {map_.TableSpec()}; }
  void Forward(const Pass& pass) const override { ColumnMap::Gather(pass.parameters[0], pass.inputs[0], pass.output); }
  void Backward(const Pass& pass) const override {
    ColumnMap::SumBack(pass.parameters[0], pass.output_gradient, pass.input_gradients[0]);
  }

 private:
  ColumnMap map_;
};

}  // namespace senone
