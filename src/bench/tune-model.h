#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cudamatrix/tuning/tuning-database.h"
#include "src/bench/workload.h"

namespace senone {

/// The training steps of `model`: a preset, a network file, a trained model or a reference workload. Without
/// `batch_seconds`, they have the batch sizes that `senone train` would choose for it.
std::vector<Workload> WorkloadsOfModel(const std::string& model, std::optional<double> batch_seconds);

/// Times the candidates for each product and sum of a training step, for about `seconds` in all.
TuningDatabase TuneWorkload(const Workload& workload, Device& device, ElementType precision, double seconds);

}  // namespace senone
