#pragma once

#include <cstdint>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "nnet/optimizers/kaldi-rule.h"
#include "nnet/parameters.h"

namespace senone {

struct KaldiSgdOptions {
  float rate = 0.008F;
  float momentum = 0;
  /// For each frame.
  float l1_penalty = 0;
  float l2_penalty = 0;
};

/// The update of Kaldi's nnet1, for gradients that are sums over a batch's frames.
class KaldiSgd {
 public:
  /// There is a rule for each parameter.
  KaldiSgd(Parameters& parameters, std::vector<KaldiRule> rules, const KaldiSgdOptions& options);

  /// Queues the update, and advances the clock. `frames` is on the device.
  void Update(const int32_t* frames);

 private:
  bool Moves(size_t parameter) const;

  Parameters& parameters_;
  std::vector<KaldiRule> rules_;
  KaldiSgdOptions options_;
  /// Empty for a parameter without momentum.
  std::vector<CuMatrix<float>> velocities_;
};

}  // namespace senone
