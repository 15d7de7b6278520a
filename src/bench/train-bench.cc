#include "src/bench/train-bench.h"

#include <fmt/core.h>

#include <cmath>

#include "cudamatrix/error.h"
#include "nnet/trainer.h"
#include "src/bench/timing.h"

namespace senone {

StepTime TimeWorkload(const Workload& workload, Device& device, ElementType precision, double seconds) {
  PreparedWorkload prepared(workload, device, precision);
  Trainer trainer(prepared.network, prepared.parameters, *prepared.loss, workload.optimizer);
  trainer.Load(prepared.batch);
  // The first steps load kernels, make graphs and touch memory.
  const double step = SecondsPerCall(device, device.properties().is_gpu ? 16 : 1, seconds, [&] { trainer.Step(); });
  if (!std::isfinite(trainer.Totals().loss)) throw Error(fmt::format("{}: the loss is not finite", workload.name));
  return {1e3 * step, prepared.network.NumWeights()};
}

}  // namespace senone
