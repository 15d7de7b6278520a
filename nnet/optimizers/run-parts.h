#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "cudamatrix/launch/fresh.h"
#include "nnet/parameters.h"
#include "nnet/training-state.h"

// An optimiser goes over runs of parameters. Those that it updated early leave gaps in them.

namespace senone {

inline int64_t OffsetInRun(const Parameter& run, const Parameter& part) { return part.value.data() - run.value.data(); }

inline bool IsInRun(const Parameter& run, const Parameter& part) {
  return OffsetInRun(run, part) >= 0 && OffsetInRun(run, part) < run.value.cols();
}

/// A part's share of `state`, which is laid out as the run is.
inline MatrixView<float> StateOfPart(const Parameter& run, VectorView<float> state, const Parameter& part) {
  const MatrixView<float> own = part.value;
  return {*own.device(), state.data() + OffsetInRun(run, part), own.rows(), own.cols(), own.stride()};
}

/// Adds each parameter's share of `values` as KIND/PARAMETER, unless they are empty.
inline void AddStateOfRun(const Parameters& parameters, const Parameter& run, const std::string& kind,
                          VectorView<float> values, TrainingState& state) {
  for (size_t i = 0; values.size() > 0 && i < parameters.specs().size(); ++i) {
    if (IsInRun(run, parameters[i]))
      state.numbers[kind + "/" + parameters.specs()[i].name] = StateOfPart(run, values, parameters[i]);
  }
}

/// The stretches of a run that lie between the parameters that are `done`.
inline std::vector<Parameter> RestOfRun(const Parameter& run, std::vector<Parameter> done) {
  std::erase_if(done, [&](const Parameter& part) { return !IsInRun(run, part); });
  std::ranges::sort(done, {}, [&](const Parameter& part) { return OffsetInRun(run, part); });
  std::vector<Parameter> rest;
  int64_t first = 0;
  const auto add_up_to = [&](int64_t end) {
    if (end > first)
      rest.push_back({run.value.ColRange(first, end - first), run.rounded.ColRange(first, end - first),
                      run.gradient.ColRange(first, end - first)});
  };
  for (const Parameter& part : done) {
    add_up_to(OffsetInRun(run, part));
    first = OffsetInRun(run, part) + part.value.rows() * part.value.stride();
  }
  add_up_to(run.value.cols());
  return rest;
}

/// Calls `body(rounded, gradient)` with the operands for a parameter's bf16 copy, if it has one, and for its gradient.
/// `pending` may be null.
template <class Body>
void WithUpdateOperands(const Parameter& parameter, const PendingProduct* pending, const Body& body) {
  if (parameter.rounded.type() != ElementType::kBf16) return body(Constant(0.0F), In(parameter.gradient));
  const auto rounded = Out(parameter.rounded.As<Bf16>());
  if (pending == nullptr) return body(rounded, In(parameter.gradient));
  body(rounded, Fresh(parameter.gradient, pending));
}

}  // namespace senone
