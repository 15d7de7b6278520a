#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "bin/commands.h"
#include "src/scoring/score-transcripts.h"

namespace senone {
namespace {

void WarnOfKeys(std::string_view problem, const std::vector<std::string>& keys) {
  constexpr size_t kMaxListed = 10;
  if (keys.empty()) return;
  std::string listed;
  for (size_t i = 0; i < std::min(keys.size(), kMaxListed); ++i) listed += " " + keys[i];
  fmt::print(stderr, "warning: {} ({}):{}{}\n", problem, keys.size(), listed, keys.size() > kMaxListed ? " ..." : "");
}

}  // namespace

void ScoreCommand(CommandLine& command_line) {
  std::string reference;
  std::string hypothesis;
  command_line.Describe("Prints the word error rate. A reference that has no hypothesis counts as deleted.");
  command_line.Positional("REF", &reference,
                          "lines of 'key word word ...', or a data directory that has them in 'text'");
  command_line.Positional("HYP", &hypothesis, "lines of 'key word word ...'; '-' is standard input");
  command_line.Parse();
  if (reference == "-" && hypothesis == "-") throw UsageError("REF and HYP cannot both be standard input");

  const std::filesystem::path path = reference;
  const TextTable references = ReadTextTable(is_directory(path) ? path / "text" : path);
  const Score score = ScoreTranscripts(references, ReadTextTable(hypothesis));
  WarnOfKeys("references with no hypothesis, counted as deletions", score.keys_without_hypothesis);
  WarnOfKeys("hypotheses with no reference, not scored", score.keys_without_reference);
  fmt::print("{}\n", FormatWordErrorRate(score.edits));
}

}  // namespace senone
