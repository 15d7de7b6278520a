#pragma once

#include <cstdint>
#include <vector>

#include "cudamatrix/io/kaldi-io.h"

// One of Kaldi's nnet1 models as its file holds it, in plain memory. layer-types.h says what each kind of layer has.

namespace senone {

enum class Nnet1Kind : uint8_t {
  kAffine,
  kLinear,
  kSigmoid,
  kTanh,
  kSoftmax,
  kHiddenSoftmax,
  kBlockSoftmax,
  kParametricRelu,
  kDropout,
  kSplice,
  kCopy,
  kAddShift,
  kRescale,
  kLengthNorm,
  kConvolution,
  kMaxPooling,
  kAveragePooling,
  kLstm,
  kBlstm,
  kRbm,
  kParallel,
};

enum class RbmUnits : uint8_t { kBernoulli, kGaussian };

struct Nnet1Layer;

/// With no layers it is the identity, and both of its widths are 0.
struct Nnet1Model {
  std::vector<Nnet1Layer> layers;

  int64_t InputDim() const;
  int64_t OutputDim() const;
};

/// What Kaldi calls a component. Each kind uses only some of the settings.
struct Nnet1Layer {
  Nnet1Kind kind = Nnet1Kind::kAffine;
  int64_t input_dim = 0;
  int64_t output_dim = 0;

  float rate_coef = 1;
  float bias_rate_coef = 1;
  float alpha_rate_coef = 0;
  float beta_rate_coef = 0;
  float max_norm = 0;
  float dropout_rate = 0.5F;
  /// Of a convolution's patches or a pooling's pools.
  int32_t size = 0;
  int32_t step = 0;
  int32_t stride = 0;
  int32_t cell_dim = 0;
  float cell_clip = 50;
  float gate_gradient_clip = 1;
  float cell_gradient_clip = 0;
  float gradient_clip = 250;
  RbmUnits visible = RbmUnits::kBernoulli;
  RbmUnits hidden = RbmUnits::kBernoulli;

  /// Frame offsets, columns (from 1) or block sizes.
  std::vector<int32_t> list = {};
  /// In the file's order. A vector has one row.
  std::vector<HostMatrix<float>> arrays = {};
  std::vector<Nnet1Model> branches = {};
};

inline int64_t Nnet1Model::InputDim() const { return layers.empty() ? 0 : layers.front().input_dim; }
inline int64_t Nnet1Model::OutputDim() const { return layers.empty() ? 0 : layers.back().output_dim; }

/// How deep parallel components may lie within each other.
inline constexpr int kMaxNnet1Nesting = 16;

}  // namespace senone
