#pragma once

#include <cstdint>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "nnet/parameters.h"

namespace senone {

/// Pulls each marked weight M towards M M' = s^2 I (M' M, if M is tall), where s is free to follow training.
/// This is the floating constraint of Povey et al., "Semi-Orthogonal Low-Rank Matrix Factorization", 2018.
class SemiOrthogonalConstraint {
 public:
  explicit SemiOrthogonalConstraint(Parameters& parameters);

  bool Empty() const { return weights_.empty(); }
  /// Queues one iteration. Near the constraint, each squares the distance that is left.
  /// It changes nothing if `held_back`, on the device, is given and not 0.
  void Apply(const int64_t* held_back = nullptr);

 private:
  std::vector<Parameter> weights_;
  CuVector<float> scratch_;
};

}  // namespace senone
