#pragma once

#include <string>
#include <vector>

#include "cudamatrix/cu-matrix.h"

// The last step from a network's output to what a decoder reads.

namespace senone {

struct FinalScoreOptions {
  /// Takes log(y + 1e-20).
  bool apply_log = false;
  /// Added to each row after that. Empty, or one for each output.
  std::vector<float> offsets = {};
};

struct PriorOptions {
  float scale = 1;
  /// A class with a smaller share of the frames gets a score that no decoder will choose.
  float floor = 1e-10F;
};

/// The offsets that divide by the priors, from each class's count of frames.
std::vector<float> PriorOffsets(const std::vector<double>& counts, const PriorOptions& options);

class FinalScores {
 public:
  FinalScores(const FinalScoreOptions& options, int64_t dim, Device& device);

  /// `faults` gets a value for each row, which is 0 if all of the row's scores are finite.
  void Compute(ConstTensorView outputs, MatrixView<float> scores, VectorView<float> faults) const;

 private:
  bool apply_log_;
  CuVector<float> offsets_;
};

}  // namespace senone
