#include "src/training/last-good-model.h"

#include <algorithm>
#include <utility>

namespace senone {

LastGoodModel::LastGoodModel(const Model& model, const Parameters& trained)
    : model_(model.front_end, model.outputs, model.network_file, Device::Cpu(), ElementType::kFloat),
      trained_(trained) {}

void LastGoodModel::Consider(int64_t step, const StepTotals& totals) {
  const LossTotals own = totals - std::exchange(considered_, totals);
  if (own.labels == 0 || totals.skipped_in_a_row > 0) return;
  lowest_loss_ = std::min(lowest_loss_, own.PerLabel());
  if (own.PerLabel() <= 2 * lowest_loss_) Take(step);
}

void LastGoodModel::Take(int64_t step) {
  for (size_t i = 0; i < model_.parameters.specs().size(); ++i) Copy(trained_[i].value, model_.parameters[i].value);
  step_ = step;
}

void LastGoodModel::AddProgressTo(TrainingState& state) {
  state.AddHostValue("good/step", step_);
  state.AddHostValue("good/considered", considered_);
  state.AddHostValue("good/lowest_loss", lowest_loss_);
}

void LastGoodModel::AddWeightsTo(TrainingState& state) const {
  for (size_t i = 0; i < model_.parameters.specs().size(); ++i)
    state.numbers["good/" + model_.parameters.specs()[i].name] = model_.parameters[i].value;
}

}  // namespace senone
