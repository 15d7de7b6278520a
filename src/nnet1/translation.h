#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "nnet/network.h"
#include "nnet/optimizers/kaldi-rule.h"
#include "nnet/parameters.h"
#include "src/nnet1/model.h"

namespace senone {

struct ColumnRange {
  int64_t first;
  int64_t dim;

  bool operator==(const ColumnRange&) const = default;
};

/// The output columns of each final Softmax or block of a final BlockSoftmax, also within a final ParallelComponent.
std::vector<ColumnRange> SoftmaxRanges(const Nnet1Model& model);

struct TranslationOptions {
  /// Some of SoftmaxRanges, whose outputs are then the scores before the softmax.
  std::vector<ColumnRange> without_softmax = {};
  /// For a model with no layers, which has no width of its own.
  int64_t identity_dim = 0;
};

/// An nnet1 model as a graph for the engine:
///
///   const Nnet1Translation translation(model);
///   Parameters parameters(translation.network(), device, precision);
///   translation.CopyToParameters(model, parameters);
class Nnet1Translation {
 public:
  explicit Nnet1Translation(const Nnet1Model& model, const TranslationOptions& options = {});

  const Network& network() const { return network_; }
  /// One for each of the network's parameters. A fixed shift or scale is not `trained`; any other parameter that Kaldi
  /// leaves alone has a rate factor of 0.
  const std::vector<KaldiRule>& rules() const { return rules_; }

  /// `model` is the one that was translated. This also sets the components' tables of columns and offsets.
  void CopyToParameters(const Nnet1Model& model, Parameters& parameters) const;
  void CopyToModel(const Parameters& parameters, Nnet1Model& model) const;

 private:
  class Builder;

  /// Where a parameter's values come from: a table, or else the model's array of this number, counted depth first.
  struct Source {
    size_t array = 0;
    const std::vector<float>* table = nullptr;
  };

  Network network_;
  std::vector<KaldiRule> rules_;
  std::vector<Source> sources_;
};

}  // namespace senone
