#include <fmt/core.h>

#include "bin/commands.h"
#include "bin/device-options.h"
#include "src/bench/tune-model.h"
#include "src/bench/tuning-file.h"

namespace senone {

void TuneCommand(CommandLine& command_line) {
  std::optional<std::vector<std::string>> given;
  std::optional<std::string> out;
  std::optional<double> batch_seconds;
  double seconds = 1;
  bool merge = false;
  command_line.Describe(
      "Times the ways to run each product and sum of a training step, and prints the best as JSON for --tuning.");
  command_line.Positional("MODEL|FILE", &given,
                          "a preset (default: tdnnf-small), network file, trained model or bench workload");
  command_line.Flag("merge", &merge, "join tuning FILEs instead, keeping the best of each entry");
  command_line.Option("out", "FILE", &out, "add to this tuning file, or make it, in place of printing");
  command_line.Option("batch-seconds", "X", &batch_seconds,
                      "as for 'senone train' (default: the sizes that it would choose)");
  command_line.Option("seconds", "X", &seconds, "time spent on each batch size");
  DeviceOptions device_options(command_line);
  command_line.Parse();
  CheckBetween("batch-seconds", batch_seconds, 1, 36000);
  CheckBetween("seconds", seconds, 0, 3600);
  if (merge && !given) throw UsageError("--merge needs the files to join");

  TuningDatabase database;
  const auto save = [&] {
    if (out) AddToTuningFile(database, *out);
  };
  if (merge) {
    database = MergeTuningFiles(*given, ReportIgnoredTuning);
    save();
  } else {
    std::vector<Workload> workloads;
    for (const std::string& model : given.value_or(std::vector<std::string>{"tdnnf-small"})) {
      std::ranges::copy(WorkloadsOfModel(model, batch_seconds), std::back_inserter(workloads));
    }
    save();  // A bad path fails before the work.
    device_options.Run([&](Device& device, ElementType precision) {
      for (const Workload& workload : workloads) {
        fmt::print(stderr, "tuning {}\n", workload.name);
        database.Merge(TuneWorkload(workload, device, precision, seconds));
        save();
      }
    });
  }
  if (!out) fmt::print("{}", database.Json());
}

}  // namespace senone
