#include "src/bench/tune-model.h"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "nnet/engine.h"
#include "nnet/optimizers/semi-orthogonal.h"
#include "src/model/model.h"
#include "src/model/presets.h"
#include "src/training/settings.h"

namespace senone {
namespace {

/// A fifth apart, so that every batch is within reach of an entry.
std::vector<double> DefaultBatchSizes(const std::string& model) {
  std::vector<double> sizes;
  for (int step = 0; step < 17; ++step) {
    const TrainingSettings settings({}, 0.2 * std::pow(1.2, 3 * step), 1);
    if (settings.model == model && (sizes.empty() || sizes.back() < settings.batch_seconds))
      sizes.push_back(settings.batch_seconds);
  }
  if (sizes.empty()) sizes.push_back(TrainingSettings({}, 1, 1).batch_seconds);
  return sizes;
}

/// Without its batch.
Workload RecognizerWorkload(const std::string& model) {
  constexpr int64_t kAlphabet = 29;
  const OptimizerOptions optimizer = TrainingSettings({}, 1, 1).Optimizer(1);
  if (!std::filesystem::is_directory(model) && !model.ends_with(".safetensors")) {
    return {model, FindNetworkFile(model), 0, 0, FbankOptions{}.num_bins, kAlphabet, 1, optimizer};
  }
  const Model trained = Model::Load(model, std::nullopt, Device::Cpu(), ElementType::kFloat);
  return {model, trained.network_file, 0, 0, trained.front_end.Dim(), trained.Tokens().Size(), 1, optimizer};
}

}  // namespace

std::vector<Workload> WorkloadsOfModel(const std::string& model, std::optional<double> batch_seconds) {
  for (const Workload& workload : ReferenceWorkloads()) {
    if (workload.name == model) return {workload};
  }
  Workload workload = RecognizerWorkload(model);
  const int64_t gap = workload.network.Build(workload.input_dim, workload.classes).Gap();
  std::vector<Workload> workloads;
  for (const double seconds : batch_seconds ? std::vector{*batch_seconds} : DefaultBatchSizes(model)) {
    const int64_t rows = std::llround(1000 * seconds / FbankOptions{}.frame_shift_ms);
    workload.name = fmt::format("{} at {} s a step", model, seconds);
    workload.utterances = CeilDiv(rows, 800 + gap);
    workload.frames = std::max(rows / workload.utterances - gap, rows / workload.utterances / 2);
    workloads.push_back(workload);
  }
  return workloads;
}

TuningDatabase TuneWorkload(const Workload& workload, Device& device, ElementType precision, double seconds) {
  PreparedWorkload prepared(workload, device, precision);
  Engine engine(prepared.network, prepared.parameters, prepared.loss.get(), {.training = true});
  OptimizerOptions standing_still = workload.optimizer;
  standing_still.schedule.peak = 0;
  Optimizer optimizer(prepared.parameters, standing_still);
  SemiOrthogonalConstraint constraint(prepared.parameters);
  engine.Load(prepared.batch);
  return device.tuner().Tune(
      [&] {
        engine.Run();
        optimizer.Update();
        constraint.Apply();
      },
      seconds);
}

}  // namespace senone
