#include <ostream>

#include <fmt/core.h>

#include "bin/commands.h"
#include "src/speakers/backend/det-plot.h"
#include "src/tables/extended-output.h"

namespace senone {

void EerCommand(CommandLine& command_line) {
  std::string trials_name;
  std::string scores_name;
  std::optional<std::string> det;
  DetectionCosts costs;
  command_line.Describe("Prints the equal error rate and the least normalised detection cost.");
  command_line.Positional("TRIALS", &trials_name, "lines of 'key key target|nontarget' or '1|0 path path'");
  command_line.Positional("SCORES", &scores_name, "lines of 'key key score' in any order; '-' is standard input");
  command_line.Option("p-target", "X", &costs.target_prior, "the prior probability of a target");
  command_line.Option("c-miss", "X", &costs.miss, "the cost of rejecting a target");
  command_line.Option("c-fa", "X", &costs.false_alarm, "the cost of accepting a non-target");
  command_line.Option("det", "FILE.svg", &det, "also draw the DET curve");
  command_line.Parse();
  if (trials_name == "-" && scores_name == "-") throw UsageError("TRIALS and SCORES cannot both be standard input");
  if (costs.target_prior <= 0 || costs.target_prior >= 1) {
    throw UsageError(fmt::format("--p-target takes a value above 0 and below 1, not {:g}", costs.target_prior));
  }
  if (costs.miss <= 0 || costs.false_alarm <= 0) throw UsageError("--c-miss and --c-fa take values above 0");

  const PairList trials = ReadTrials(trials_name);
  const ErrorTradeoff tradeoff(LabelScores(trials, ReadScores(scores_name)));
  if (det) WriteExtended(*det, [&](std::ostream& out) { out << DrawDetCurve(tradeoff, costs); });
  fmt::print("%EER {:.2f} minDCF {:.3f}\n", 100 * tradeoff.EqualErrorRate(), costs.Of(tradeoff.Cheapest(costs)));
}

}  // namespace senone
