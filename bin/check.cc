#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "bin/commands.h"
#include "bin/data-options.h"
#include "cudamatrix/error.h"
#include "src/corpus/check-corpus.h"
#include "src/corpus/read-corpus.h"
#include "src/export/model-summary.h"
#include "src/reports/duration.h"

namespace senone {
namespace {

void PrintFigures(const Corpus& corpus, const CorpusFigures& figures) {
  const auto print = [](std::string_view name, const std::string& value) {
    fmt::print("{}", SummaryLine(name, value));
  };
  const std::vector<float>& seconds = figures.seconds;
  const double total = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  const auto transcribed =
      std::ranges::count_if(corpus.Utterances(), [](const Utterance& one) { return one.transcript.has_value(); });
  print("utterances", fmt::format("{}, of which {} can be read and {} have a transcript", corpus.size(), seconds.size(),
                                  transcribed));
  print("hours", fmt::format("{:.2f} ({})", total / 3600, FormatDuration(total)));
  const bool has_speakers = std::ranges::any_of(corpus.Utterances(), &Utterance::HasSpeaker);
  print("speakers",
        has_speakers ? fmt::to_string(CountSpeakers(corpus.Utterances() | std::views::filter(&Utterance::HasSpeaker)))
                     : "not given");
  std::vector<std::string> rates;
  for (const auto& [rate, count] : figures.rates) rates.push_back(fmt::format("{} at {} Hz", count, rate));
  if (!rates.empty()) print("rates", fmt::to_string(fmt::join(rates, ", ")));
  if (!seconds.empty())
    print("lengths", fmt::format("{:.2f} to {:.2f} s, median {:.2f} s", seconds.front(), seconds.back(),
                                 seconds[seconds.size() / 2]));
}

}  // namespace

void CheckCommand(CommandLine& command_line) {
  std::string data;
  std::string input = "audio";
  command_line.Describe(
      "Reads all of a corpus, and prints every problem and what it holds. It fails if there is a problem.");
  command_line.Positional("DATA", &data, kDataArgumentHelp);
  command_line.Option("input", "KIND", &input, "audio or features, for a Kaldi directory that has both");
  ChannelOption channel_option(command_line);
  command_line.Parse();
  CheckChoice("input", input, {"audio", "features"});

  size_t problems = 0;
  const ProblemCallback on_problem = [&](const std::string& message) {
    ++problems;
    fmt::print("{}\n", message);
  };
  const Corpus corpus = ReadCorpus(
      data, {input == "audio" ? InputKind::kAudio : InputKind::kFeatures, channel_option.Channel(), on_problem});
  PrintFigures(corpus, CheckCorpus(corpus, on_problem));
  if (problems > 0) throw Error(fmt::format("{}: {} problem{}", data, problems, problems == 1 ? "" : "s"));
  fmt::print("{}", SummaryLine("problems", "none"));
}

}  // namespace senone
