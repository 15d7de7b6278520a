#include <fmt/core.h>

#include "bin/commands.h"
#include "bin/data-options.h"
#include "bin/device-options.h"
#include "bin/skip-option.h"
#include "bin/standard-output.h"
#include "bin/window-option.h"
#include "src/decoding/choose-weights.h"
#include "src/decoding/transcript-format.h"
#include "src/inference/model-input.h"
#include "src/published/load-model.h"

namespace senone {
namespace {

struct SearchOptions {
  explicit SearchOptions(CommandLine& command_line) {
    const BeamOptions usual;
    const auto with_default = [](const char* help, auto value) { return fmt::format("{} (default: {})", help, value); };
    command_line.Option("lm", "FILE.arpa", &lm, "search with this n-gram language model, which may be gzipped");
    command_line.Option("lexicon", "FILE", &lexicon, "search for these words alone");
    command_line.Option("lm-weight", "X", &lm_weight, with_default("scales the language model", usual.lm_weight));
    command_line.Option("word-bonus", "X", &word_bonus, with_default("is added for each word", usual.word_bonus));
    command_line.Option("beam", "N", &beam, with_default("the hypotheses that the search keeps", usual.beam));
    command_line.Flag("choose-weights", &choose_weights,
                      "print the --lm-weight and --word-bonus that suit DATA's text, and no transcripts");
  }

  BeamOptions Beam() const {
    CheckBetween("lm-weight", lm_weight, 0, 100);
    CheckBetween("word-bonus", word_bonus, -100, 100);
    CheckBetween("beam", beam, 1, 100000);
    if (choose_weights && (lm_weight || word_bonus))
      throw UsageError("--choose-weights takes the place of --lm-weight and --word-bonus");
    const BeamOptions usual;
    return {lm_weight.value_or(usual.lm_weight), word_bonus.value_or(usual.word_bonus), beam.value_or(usual.beam)};
  }

  /// Empty for greedy decoding.
  std::optional<Vocabulary> ReadVocabulary(const TokenSet& tokens) const {
    if (lm || lexicon || tokens.GetLexicon() != nullptr) return Vocabulary::Read(tokens, lm, lexicon);
    if (lm_weight || word_bonus || beam || choose_weights)
      throw UsageError("--lm-weight, --word-bonus, --beam and --choose-weights need --lm or --lexicon");
    return std::nullopt;
  }

  std::optional<std::string> lm;
  std::optional<std::string> lexicon;
  std::optional<float> lm_weight;
  std::optional<float> word_bonus;
  std::optional<int> beam;
  bool choose_weights = false;
};

void PrintChoice(const WeightTrials& trials) {
  const auto& [options, edits] = trials.Best();
  fmt::print(stderr, "{}chosen:       {}\n", trials.Table(), FormatWordErrorRate(edits, trials.unit));
  fmt::print("--lm-weight={} --word-bonus={}\n", options.lm_weight, options.word_bonus);
}

}  // namespace

void TranscribeCommand(CommandLine& command_line) {
  std::string model_path;
  std::vector<std::string> inputs;
  std::string format_name = "text";
  bool by_token = false;
  command_line.Describe("Prints 'key word word ...' for each utterance, sorted by key, or the words with their times.");
  command_line.Positional("MODEL", &model_path, kModelArgumentHelp);
  command_line.Positional("DATA|AUDIO", &inputs, fmt::format("{}; or audio files", kDataArgumentHelp));
  SearchOptions search_options(command_line);
  command_line.Option("format", "FORMAT", &format_name, "text, or with times and confidences ctm or json");
  command_line.Flag("tokens", &by_token, "give each character, subword or phone in place of each word");
  WindowOption window_option(command_line);
  ChannelOption channel_option(command_line);
  SkipOption skip_option(command_line);
  DeviceOptions device_options(command_line);
  command_line.Parse();
  CheckChoice("format", format_name, {"text", "ctm", "json"});
  const TranscriptFormat format = TranscriptFormatNamed(format_name);
  if (search_options.choose_weights && (by_token || format != TranscriptFormat::kText))
    throw UsageError("--choose-weights prints no transcripts, so it takes neither --format nor --tokens");
  BeamOptions beam = search_options.Beam();
  beam.by_token = by_token;
  const double window = window_option.Seconds();
  const int16_t channel = channel_option.Channel();
  SkipLog skips(skip_option.MaxShare());

  device_options.Run([&](Device& device, ElementType precision) {
    Model model = LoadModel(model_path, Task::kAsr, device, precision, WeightUse::kInference);
    const Corpus corpus = ReadModelInput(model.front_end, inputs, channel);
    const std::optional<Vocabulary> vocabulary = search_options.ReadVocabulary(model.Tokens());
    if (search_options.choose_weights) return PrintChoice(TryWeights(model, corpus, *vocabulary, beam, window, skips));
    const auto start = [&](const Utterance&) {
      return vocabulary ? OneSearch<BeamSearch>(*vocabulary, beam) : OneSearch<GreedySearch>(model.Tokens(), by_token);
    };
    const auto print = [&](const Transcript& transcript) { PrintNow(FormatTranscript(format, corpus, transcript)); };
    DecodeCorpus(model, corpus, OrderOfTranscripts(format, corpus),
                 {vocabulary ? beam.Selection() : GreedySearch::kSelection, start, print, window}, skips);
    skips.Finish(corpus.size());
  });
}

}  // namespace senone
