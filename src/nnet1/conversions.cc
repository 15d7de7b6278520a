#include "src/nnet1/conversions.h"

#include <fmt/core.h>

#include <cmath>

#include "src/io/kaldi-log.h"
#include "src/nnet1/layer-types.h"

namespace senone {

using enum Nnet1Kind;

Nnet1Model ModelFromCmvn(const HostMatrix<double>& statistics, const CmvnModelOptions& options) {
  const int64_t dim = statistics.cols - 1;
  if (statistics.rows != 2 || dim < 1) {
    throw Error(fmt::format("the statistics are {}, but need 2 rows and at least 2 columns",
                            ShapeText(statistics.rows, statistics.cols)));
  }
  const double count = statistics.values[dim];
  if (!(count > 0)) throw Error(fmt::format("the statistics count {} frames", count));
  HostMatrix<float> shift{1, dim, {}};
  HostMatrix<float> scale{1, dim, {}};
  for (int64_t col = 0; col < dim; ++col) {
    const double mean = statistics.values[col] / count;
    double variance = statistics.values[statistics.cols + col] / count - mean * mean;
    if (variance <= options.variance_floor) {
      KaldiWarning(
          fmt::format("the variance of column {}, {:g}, is raised to {}", col, variance, options.variance_floor));
      variance = options.variance_floor;
    }
    shift.values.push_back(static_cast<float>(-mean));
    scale.values.push_back(static_cast<float>(options.deviation / std::sqrt(variance)));
  }
  const auto layer = [&](Nnet1Kind kind, const HostMatrix<float>& values) {
    return Nnet1Layer{
        .kind = kind, .input_dim = dim, .output_dim = dim, .rate_coef = options.rate_coef, .arrays = {values}};
  };
  return {{layer(kAddShift, shift), layer(kRescale, scale)}};
}

Nnet1Model ModelFromMatrix(HostMatrix<float> matrix) {
  Nnet1Model model{{{.kind = kLinear, .input_dim = matrix.cols, .output_dim = matrix.rows}}};
  model.layers[0].arrays.push_back(std::move(matrix));
  return model;
}

Nnet1Layer& OnlyRbm(Nnet1Model& model) {
  if (model.layers.size() != 1) throw Error(fmt::format("it has {} components, not one <Rbm>", model.layers.size()));
  if (model.layers[0].kind != kRbm)
    throw Error(fmt::format("it is {}, not <Rbm>", TypeOf(model.layers[0].kind).marker));
  return model.layers[0];
}

Nnet1Model ModelFromRbm(Nnet1Layer rbm) {
  const int64_t dim = rbm.output_dim;
  Nnet1Model model{{{.kind = kAffine, .input_dim = rbm.input_dim, .output_dim = dim}}};
  rbm.arrays.erase(rbm.arrays.begin() + 1);  // The visible bias.
  model.layers[0].arrays = std::move(rbm.arrays);
  if (rbm.hidden == RbmUnits::kBernoulli)
    model.layers.push_back({.kind = kSigmoid, .input_dim = dim, .output_dim = dim});
  return model;
}

}  // namespace senone
