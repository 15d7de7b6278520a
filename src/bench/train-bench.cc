#include "src/bench/train-bench.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cudamatrix/error.h"
#include "nnet/trainer.h"
#include "src/bench/timing.h"

namespace senone {

std::string ToJson(const Workload& workload, const StepTime& time, const Device& device, ElementType precision) {
  return nlohmann::ordered_json{
      {"workload", workload.name},
      {"ms_per_step", std::round(1e4 * time.milliseconds) / 1e4},
      {"weights", time.weights},
      {"precision", NameOf(precision)},
      {"device", device.properties().name},
      {"peak_bytes", time.peak_bytes},
      {"utterances", workload.utterances},
      {"frames", workload.frames},
      {"input_dim", workload.input_dim},
      {"classes", workload.classes},
      {"ctc_labels", workload.ctc_labels},
      {"optimizer", workload.optimizer.kind == OptimizerOptions::Kind::kAdamW ? "adamw" : "sgd"},
      {"momentum", workload.optimizer.momentum},
      {"network", workload.network.text}}
      .dump();
}

StepTime TimeWorkload(const Workload& workload, Device& device, ElementType precision, double seconds) {
  device.Memory().ResetRecentPeak();
  PreparedWorkload prepared(workload, device, precision);
  Trainer trainer(prepared.network, prepared.parameters, *prepared.loss, workload.optimizer);
  trainer.Load(prepared.batch);
  // The first steps load kernels, make graphs and touch memory.
  const double step = SecondsPerCall(device, device.properties().is_gpu ? 16 : 1, seconds, [&] { trainer.Step(); });
  if (trainer.Totals().skipped > 0) throw Error(fmt::format("{}: the loss is not finite", workload.name));
  return {1e3 * step, prepared.network.NumWeights(), device.Memory().RecentPeakBytes()};
}

}  // namespace senone
