#include "bin/commands.h"
#include "bin/data-options.h"
#include "bin/device-options.h"
#include "bin/skip-option.h"
#include "bin/standard-output.h"
#include "bin/window-option.h"
#include "src/decoding/aligner.h"
#include "src/decoding/transcript-format.h"
#include "src/inference/model-input.h"
#include "src/published/load-model.h"

namespace senone {

void AlignCommand(CommandLine& command_line) {
  std::string model_path;
  std::string data;
  std::optional<std::string> lexicon_path;
  std::string format_name = "ctm";
  AlignOptions options;
  command_line.Describe("Prints 'recording 1 start duration word confidence' for each word of a known text.");
  command_line.Positional("MODEL", &model_path, kModelArgumentHelp);
  command_line.Positional("DATA", &data, fmt::format("{}, with transcripts", kDataArgumentHelp));
  command_line.Flag("tokens", &options.by_token, "give each character, subword or phone in place of each word");
  command_line.Option("lexicon", "FILE", &lexicon_path, "for a model of phones: pronunciations to take before its own");
  command_line.Option("format", "FORMAT", &format_name, "ctm or json");
  WindowOption window_option(command_line);
  ChannelOption channel_option(command_line);
  SkipOption skip_option(command_line);
  DeviceOptions device_options(command_line);
  command_line.Parse();
  CheckChoice("format", format_name, {"ctm", "json"});
  const TranscriptFormat format = TranscriptFormatNamed(format_name);
  const double window = window_option.Seconds();
  const int16_t channel = channel_option.Channel();
  SkipLog skips(skip_option.MaxShare());

  device_options.Run([&](Device& device, ElementType precision) {
    Model model = LoadModel(model_path, Task::kAsr, device, precision, WeightUse::kInference);
    const TokenSet& tokens = model.Tokens();
    if (lexicon_path && tokens.Kind() != TokenKind::kPhones)
      throw UsageError(
          fmt::format("--lexicon is for models of phones, and this one has {}", TokenKindName(tokens.Kind())));
    const auto lexicon = lexicon_path ? std::optional(Pronunciations::Read(*lexicon_path, tokens)) : std::nullopt;
    const Corpus corpus = ReadModelInput(model.front_end, {&data, 1}, channel);
    const auto start = [&](const Utterance& utterance) {
      return OneSearch<Aligner>(tokens, lexicon ? &*lexicon : nullptr, utterance.transcript.value(), options);
    };
    const auto print = [&](const Transcript& transcript) { PrintNow(FormatTranscript(format, corpus, transcript)); };
    DecodeCorpus(model, corpus, WithTranscripts(corpus, OrderOfTranscripts(format, corpus), skips),
                 {{.count = tokens.Size()}, start, print, window}, skips);
    skips.Finish(corpus.size());
  });
}

}  // namespace senone
