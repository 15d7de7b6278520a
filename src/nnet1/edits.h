#pragma once

#include <cstdint>
#include <span>

#include "src/nnet1/model.h"

// Changes to a model. Components and nested models are numbered from 1, as nnet-info shows them.

namespace senone {

void RemoveLayers(int64_t from_start, int64_t from_end, Nnet1Model& model);
/// Throws unless `second` takes what `model` gives.
void AppendModel(Nnet1Model second, Nnet1Model& model);
/// `path` is a parallel component and one of its models, or only the latter for the first parallel component.
Nnet1Model NestedModel(const Nnet1Model& model, std::span<const int32_t> path);

// These reach into nested models.

void SetDropoutRate(float rate, Nnet1Model& model);
/// No `components` means all.
void SetRateCoefs(float weights, float biases, std::span<const int32_t> components, Nnet1Model& model);

}  // namespace senone
