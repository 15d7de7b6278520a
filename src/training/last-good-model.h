#pragma once

#include <limits>

#include "nnet/optimizers/optimizer.h"
#include "src/model/model.h"

namespace senone {

/// A copy on the host of the model as it last was while training went well.
class LastGoodModel {
 public:
  /// `trained` begins with the parameters of `model`, and must outlive it.
  LastGoodModel(const Model& model, const Parameters& trained);

  /// Takes the weights as they are, if the latest step was not skipped, and the mean loss since the last call is at
  /// most twice the lowest such mean.
  void Consider(int64_t step, const StepTotals& totals);
  void Take(int64_t step);

  const Model& model() const { return model_; }
  /// 0 if it has taken none.
  int64_t step() const { return step_; }

  void AddProgressTo(TrainingState& state);
  void AddWeightsTo(TrainingState& state) const;

 private:
  Model model_;
  const Parameters& trained_;
  int64_t step_ = 0;
  LossTotals considered_;
  double lowest_loss_ = std::numeric_limits<double>::infinity();
};

}  // namespace senone
