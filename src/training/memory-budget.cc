#include "src/training/memory-budget.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "cudamatrix/error.h"
#include "cudamatrix/gpus.h"

namespace senone {
namespace {

constexpr double kGibibyte = 1U << 30U;
/// For graphs, kernels and NCCL's buffers, which the driver allocates as they are first used.
constexpr int64_t kLeftToDriver = int64_t{512} << 20U;

/// Some operations take a workspace, and cuBLAS takes 32 MiB for each of a GPU's two queues.
int64_t WithWorkspaces(const Device& device, int64_t bytes) {
  constexpr int64_t kMebibyte = 1U << 20U;
  return bytes + bytes / 4 + (device.properties().is_gpu ? 72 : 4) * kMebibyte;
}

/// All that the device's matrices could take, with those in use.
int64_t MostBytes(Device& device) {
  if (!device.properties().is_gpu) return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  MemoryPool& pool = device.Memory();
  pool.SetLimit(pool.BytesInUse());  // Gives back the spare blocks.
  return static_cast<int64_t>(pool.BytesInUse()) + FreeGpuBytes() - kLeftToDriver;
}

}  // namespace

void LimitMemory(Device& device, std::optional<double> gibibytes) {
  device.Memory().SetLimit(gibibytes ? static_cast<size_t>(*gibibytes * kGibibyte) : SIZE_MAX);
}

int64_t FitParts(Device& device, std::optional<double> gibibytes, int64_t rows, int64_t fewest_rows,
                 const std::function<PartCost(int64_t rows)>& cost_of) {
  const double on_device = static_cast<double>(MostBytes(device)) / kGibibyte;
  LimitMemory(device, gibibytes);
  const double most = std::min(on_device, gibibytes.value_or(on_device));
  const double in_use = static_cast<double>(device.Memory().BytesInUse()) / kGibibyte;
  const auto needed = [&](const PartCost& cost) {
    return in_use + static_cast<double>(WithWorkspaces(device, cost.bytes)) / kGibibyte;
  };
  PartCost cost = cost_of(rows);
  if (needed(cost) <= most) return rows;
  // Whole batches may take less than the smallest parts, whose gradients need room to add up.
  if (const double least = needed(cost_of(fewest_rows)); least > most) {
    throw Error(fmt::format(
        "training needs at least {:g} GiB on {}, and {} {:.3g}; without smaller parts it needs {:g}",
        std::ceil(1000 * std::min(least, needed(cost))) / 1000, device.properties().name,
        most < on_device ? "--max-memory is" : "it has room for", most, std::ceil(1000 * needed(cost)) / 1000));
  }
  while (needed(cost) > most) {
    const double share = std::min(0.8, (most - in_use) / (needed(cost) - in_use));
    rows = std::max(fewest_rows, static_cast<int64_t>(share * static_cast<double>(std::min(rows, cost.rows))));
    cost = cost_of(rows);
  }
  return rows;
}

}  // namespace senone
