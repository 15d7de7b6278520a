#pragma once

#include "src/nnet1/model.h"

// Small models that are made from other things.

namespace senone {

struct CmvnModelOptions {
  float deviation = 1;
  float variance_floor = 1e-10F;
  float rate_coef = 0;
};

/// A shift and a scale that give a mean of 0 and the deviation asked for. `statistics` has a row of sums, ending in the
/// count, and a row of sums of squares. Warns of each variance that it floors.
Nnet1Model ModelFromCmvn(const HostMatrix<double>& statistics, const CmvnModelOptions& options);

/// One linear layer.
Nnet1Model ModelFromMatrix(HostMatrix<float> matrix);

/// Throws unless the model is one RBM and nothing else.
Nnet1Layer& OnlyRbm(Nnet1Model& model);
/// The layers that give an RBM's hidden units.
Nnet1Model ModelFromRbm(Nnet1Layer rbm);

}  // namespace senone
