#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "bin/commands.h"
#include "src/corpus/read-corpus.h"
#include "src/scoring/error-reports.h"
#include "src/scoring/score-transcripts.h"
#include "src/tokens/letter-case.h"

namespace senone {
namespace {

void WarnOfKeys(std::string_view problem, const std::vector<std::string>& keys) {
  constexpr size_t kMaxListed = 10;
  if (keys.empty()) return;
  std::string listed;
  for (size_t i = 0; i < std::min(keys.size(), kMaxListed); ++i) listed += " " + keys[i];
  fmt::print(stderr, "warning: {} ({}):{}{}\n", problem, keys.size(), listed, keys.size() > kMaxListed ? " ..." : "");
}

std::vector<std::string> FirstTranscripts(const TextTable& table) {
  constexpr size_t kEnough = 100;
  std::vector<std::string> transcripts(std::min(kEnough, table.Entries().size()));
  for (size_t i = 0; i < transcripts.size(); ++i) transcripts[i] = table.Entries()[i].value;
  return transcripts;
}

/// Names the option for either of two mistakes that make nearly every word an error.
void SuggestOptions(const TextTable& references, const TextTable& hypotheses, const ScoreOptions& options) {
  const std::vector<std::string> expected = FirstTranscripts(references);
  const std::vector<std::string> found = FirstTranscripts(hypotheses);
  if (options.unit != ErrorUnit::kCharacters && ChooseErrorUnit(expected) == ErrorUnit::kCharacters)
    fmt::print(stderr, "warning: this script has no spaces between words; --cer counts characters\n");
  const auto has_lower = [](const std::string& text) { return ToUpperCase(text) != text; };
  const auto has_upper = [](const std::string& text) { return ToLowerCase(text) != text; };
  const auto only_capitals_against_small = [&](const auto& capitals, const auto& small) {
    return std::ranges::any_of(capitals, has_upper) && std::ranges::none_of(capitals, has_lower) &&
           std::ranges::any_of(small, has_lower);
  };
  if (!options.ignore_case &&
      (only_capitals_against_small(expected, found) || only_capitals_against_small(found, expected)))
    fmt::print(stderr, "warning: only one of REF and HYP is in capitals; --ignore-case ignores that\n");
}

}  // namespace

void ScoreCommand(CommandLine& command_line) {
  std::string reference;
  std::string hypothesis;
  ScoreOptions options;
  bool characters = false;
  bool by_utterance = false;
  bool by_speaker = false;
  std::optional<std::string> utt2spk;
  size_t confusions = 0;
  command_line.Describe("Prints the word error rate. A reference that has no hypothesis counts as deleted.");
  command_line.Positional("REF", &reference,
                          "lines of 'key word word ...', or a data directory, manifest or folder of audio");
  command_line.Positional("HYP", &hypothesis, "lines of 'key word word ...'; '-' is standard input");
  command_line.Flag("cer", &characters, "count characters other than spaces, in place of words");
  command_line.Flag("ignore-case", &options.ignore_case, "compare in lower case");
  command_line.Flag("by-utterance", &by_utterance, "show each utterance that has errors, aligned with its reference");
  command_line.Flag("by-speaker", &by_speaker, "show each speaker's errors, by the speakers that REF gives");
  command_line.Option("utt2spk", "FILE", &utt2spk, "show each speaker's errors, by this file");
  command_line.Option("confusions", "N", &confusions, "show the N commonest errors");
  command_line.Parse();
  if ((reference == "-") + (hypothesis == "-") + (utt2spk == "-") > 1)
    throw UsageError("only one of REF, HYP and --utt2spk can be standard input");
  if (by_speaker && !utt2spk) {
    if ((std::filesystem::is_regular_file(reference) && !IsOtherCorpus(reference)) || reference == "-")
      throw UsageError("--by-speaker needs a data directory or manifest as REF, or --utt2spk FILE");
    utt2spk = reference;
  }
  options.unit = characters ? ErrorUnit::kCharacters : ErrorUnit::kWords;
  options.align = by_utterance || confusions > 0;

  const TextTable references = ReadTranscripts(reference);
  const TextTable hypotheses = ReadTextTable(hypothesis);
  const Score score = ScoreTranscripts(references, hypotheses, options);
  // Made before anything is printed, because it can fail.
  const std::string speakers = utt2spk ? FormatSpeakers(score, ReadSpeakers(*utt2spk)) + "\n" : "";
  WarnOfKeys("references with no hypothesis, counted as deletions", score.keys_without_hypothesis);
  WarnOfKeys("hypotheses with no reference, not scored", score.keys_without_reference);
  SuggestOptions(references, hypotheses, options);
  for (const UtteranceScore& utterance : score.utterances) {
    if (by_utterance && utterance.edits.Errors() > 0) fmt::print("{}\n", FormatAlignment(utterance));
  }
  if (confusions > 0) fmt::print("{}\n", FormatConfusions(score, confusions));
  fmt::print("{}{}\n", speakers, FormatWordErrorRate(score.edits, score.unit));
}

}  // namespace senone
