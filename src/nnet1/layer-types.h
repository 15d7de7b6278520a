#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cudamatrix/error.h"
#include "nnet/optimizers/kaldi-rule.h"
#include "src/nnet1/model.h"

// What each kind of nnet1 layer holds, and which sizes it may have.

namespace senone {

struct Nnet1Tag {
  std::string_view name;
  std::variant<float Nnet1Layer::*, int32_t Nnet1Layer::*> setting;
};

struct Nnet1Type {
  Nnet1Kind kind;
  std::string_view marker;
  /// In the order of writing.
  std::vector<Nnet1Tag> tags = {};
  bool has_list = false;
};

const Nnet1Type& TypeOf(Nnet1Kind kind);
/// Ignores case and knows the old markers. Throws for any other.
const Nnet1Type& TypeWithMarker(std::string_view marker);

/// "bern" or "gauss".
std::string_view NameOf(RbmUnits units);
/// Also knows "Bernoulli" and "Gaussian". Throws for any other.
RbmUnits RbmUnitsNamed(std::string_view name);

struct Nnet1Array {
  /// As nnet-info shows it.
  std::string name;
  /// 0 for a vector.
  int64_t rows;
  int64_t cols;
  KaldiRule rule;
  /// What comes before it in the file, if anything.
  std::string_view tag = {};
};

/// The arrays that the layer's settings call for. CheckSettings must have passed.
std::vector<Nnet1Array> ArraysOf(const Nnet1Layer& layer);

/// Throws unless the two widths are within the limits.
void CheckDims(const Nnet1Layer& layer);
/// Throws unless the widths, settings, list and branches fit each other.
void CheckSettings(const Nnet1Layer& layer);
/// Throws unless `values` has the shape that `array` gives, and is finite.
void CheckArray(const Nnet1Array& array, const HostMatrix<float>& values);
/// Throws unless the layer takes what the model gives.
void AppendLayer(Nnet1Layer layer, Nnet1Model& model);

/// "component 3 <Sigmoid>", for the layer at index 2.
std::string LayerLabel(size_t index, std::string_view marker);

}  // namespace senone
