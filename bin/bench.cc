#include <fmt/format.h>

#include <cstdio>

#include "bin/commands.h"
#include "bin/device-options.h"
#include "src/bench/train-bench.h"

namespace senone {

void BenchCommand(CommandLine& command_line) {
  std::vector<std::string_view> names;
  for (const Workload& workload : Workloads()) names.push_back(workload.name);
  std::string kind;
  std::optional<std::string> only;
  double seconds = 1;
  bool json = false;
  command_line.Describe("Times the trainer's step (forward, loss, backward, update) on a batch already on the device.");
  command_line.Positional("train", &kind, "the kind of benchmark");
  command_line.Option("workload", "NAME", &only, fmt::format("only one of {}", fmt::join(names, ", ")));
  command_line.Option("seconds", "X", &seconds, "time spent on each figure");
  command_line.Flag("json", &json, "print a JSON object on each line");
  DeviceOptions device_options(command_line);
  command_line.Parse();
  if (kind != "train") throw UsageError(fmt::format("unknown benchmark '{}'; there is 'train'", kind));
  if (only) CheckChoice("workload", *only, names);
  CheckBetween("seconds", seconds, 0, 3600);

  for (const Workload& workload : Workloads()) {
    if (only && *only != workload.name) continue;
    device_options.Run(workload.name, [&](Device& device, ElementType precision) {
      const StepTime time = TimeWorkload(workload, device, precision, seconds);
      if (json) {
        fmt::print(R"({{"workload": "{}", "ms_per_step": {:.4f}, "weights": {}, "precision": "{}", "device": {:?}}})"
                   "\n",
                   workload.name, time.milliseconds, time.weights, NameOf(precision), device.properties().name);
      } else {
        fmt::print("{:<10} {:>10.3f} ms a step {:>6.1f}M weights  {}\n", workload.name, time.milliseconds,
                   1e-6 * static_cast<double>(time.weights), NameOf(precision));
      }
      std::fflush(stdout);
    });
  }
}

}  // namespace senone
