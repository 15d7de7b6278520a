#pragma once

namespace senone {

/// How Kaldi's nnet1 updates one parameter. Each factor multiplies the run's own setting.
struct KaldiRule {
  float rate_factor = 1;
  /// Of the L1 and L2 penalties, times the run's rate.
  float penalty_factor = 0;
  bool has_momentum = true;
  /// A bound on each value of the gradient, after momentum. 0 is none.
  float gradient_clip = 0;
  /// Longer rows are shrunk to this length. 0 is none.
  float max_row_norm = 0;
};

}  // namespace senone
