#include "src/bench/ops-bench.h"

#include <fmt/format.h>

#include <algorithm>

#include "cudamatrix/ceilings.h"
#include "cudamatrix/error.h"
#include "src/bench/timing.h"

namespace senone {
namespace {

bool HasCase(const OpFamily& family, const std::optional<std::string>& name) {
  bool found = !name;
  family.for_each_case(Device::Cpu(), {"", 24, 24}, [&](const OpCase& op) { found |= name == op.name; });
  return found;
}

}  // namespace

void TimeOps(Device& device, const OpsBenchOptions& options, const std::function<void(const OpTime&)>& report) {
  for (const ElementType type : {ElementType::kFloat, ElementType::kDouble}) {
    std::optional<Ceilings> ceilings;
    for (const OpFamily& family : OpFamilies(type)) {
      for (const BenchShape& shape : family.shapes) {
        if (!HasCase(family, options.only_op) || options.only_shape.value_or(shape.name) != shape.name) continue;
        if (!ceilings) ceilings = MeasureCeilings(device, type);
        family.for_each_case(device, shape, [&](const OpCase& op) {
          if (options.only_op.value_or(op.name) != op.name) return;
          const double seconds = SecondsPerCall(device, 1, options.seconds, op.run);
          const double moving = op.values * static_cast<double>(SizeOf(type)) / ceilings->bytes_per_second;
          const double computing = op.flops / ceilings->flops_per_second;
          report({op.name, type, shape, 1e6 * seconds, moving >= computing, std::max(moving, computing) / seconds});
        });
      }
    }
    if (!ceilings) {
      throw Error(
          fmt::format("no benchmark has the operation '{}' at the shape '{}'; --shape small lists the operations",
                      options.only_op.value_or("any"), options.only_shape.value_or("any")));
    }
  }
}

}  // namespace senone
