#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cudamatrix/io/kaldi-io.h"

namespace senone {

/// What is done to an embedding before it is scored: the steps that are not empty, and then, if there was one, scaling
/// to the length at which the values' mean square is 1.
struct Projection {
  /// Subtracted.
  std::vector<double> mean;
  /// If it has one more column than the embedding has values, that column is added.
  HostMatrix<double> transform;

  bool IsEmpty() const { return mean.empty() && transform.values.empty(); }
  int64_t OutputDim(int64_t input_dim) const { return transform.values.empty() ? input_dim : transform.rows; }
};

/// In the space of transform (x - mean), the covariance within a speaker is the identity, and that between speakers is
/// diagonal.
struct Plda {
  std::vector<double> mean;
  HostMatrix<double> transform;
  /// That diagonal, in falling order.
  std::vector<double> psi;
};

struct BackEnd {
  /// The files it came from, for messages.
  std::string name;
  Projection projection;
  Plda plda;

  /// Throws unless each step fits the one before it, starting from `dim` values in what `source` names.
  void CheckFits(int64_t dim, std::string_view source) const;
};

/// Extended file names.
struct BackEndFiles {
  /// Ours, or Kaldi's, which has no projection.
  std::string plda;
  /// Kaldi's mean.vec and transform.mat.
  std::optional<std::string> mean;
  std::optional<std::string> transform;
};

BackEnd ReadBackEnd(const BackEndFiles& files);
/// Writes Kaldi's <Plda> object, and after it the projection, where Kaldi's programs do not look.
void WriteBackEnd(const BackEnd& back_end, std::string_view name);
/// Writes a trained projection's centring and LDA as one of Kaldi's affine matrices.
void WriteAffineTransform(const Projection& projection, std::string_view name);

}  // namespace senone
