#include <fmt/core.h>

#include "bin/commands.h"
#include "cudamatrix/error.h"
#include "src/corpus/read-corpus.h"
#include "src/lm/arpa.h"
#include "src/lm/kneser-ney.h"

namespace senone {
namespace {

/// A slip, such as naming two texts, must not cost a file.
void CheckOutput(const std::filesystem::path& out) {
  if (out == "-") throw UsageError("OUT.arpa must be a file");
  if (is_regular_file(out) && file_size(out) > 0 && !BeginsAsArpa(out))
    throw UsageError(fmt::format("{} is not an ARPA file, so it is not replaced", out.string()));
  if (out.has_parent_path() && !is_directory(out.parent_path()))
    throw Error(fmt::format("{}: cannot write: there is no folder {}", out.string(), out.parent_path().string()));
}

std::optional<bool> IsChosen(const std::optional<std::string>& option, std::string_view choice) {
  return option ? std::optional(*option == choice) : std::nullopt;
}

Sentences SentencesOfCorpus(const std::string& data, std::optional<bool> in_characters) {
  const Corpus corpus = ReadCorpus(data);
  return SentencesOf({corpus.size(), [&](size_t index) { return corpus[index].transcript.value_or(""); }}, data,
                     in_characters);
}

void ReportOrders(const KneserNeyModel& model) {
  for (int order = 1; order <= model.table.Order(); ++order) {
    const auto& [amounts, estimated] = model.discounts[order - 1];
    fmt::print(stderr, "{:14}{}, discounts {:.2f} {:.2f} {:.2f}{}\n", fmt::format("{}-grams:", order),
               model.table.orders[order].size(), amounts[1], amounts[2], amounts[3],
               estimated ? "" : " (fixed, as the counts give none)");
  }
}

}  // namespace

void LmCommand(CommandLine& command_line) {
  std::string text;
  std::string out;
  int order = 3;
  std::optional<std::string> keys;
  std::optional<std::string> units;
  command_line.Describe("Estimates an n-gram language model with interpolated modified Kneser-Ney smoothing.");
  command_line.Positional("TEXT", &text, "a data directory or manifest, or a sentence on each line; - for stdin");
  command_line.Positional("OUT.arpa", &out, "the model, compressed if the name ends in .gz");
  command_line.Option("order", "N", &order, "the words in the longest n-grams");
  command_line.Option("keys", "yes|no", &keys, "whether each line begins with a key (default: told from the text)");
  command_line.Option("units", "words|characters", &units,
                      "for Chinese, Thai and the like (default: characters if the text has few spaces)");
  command_line.Parse();
  CheckBetween("order", order, 1, NgramTable::kMaxOrder);
  if (keys) CheckChoice("keys", *keys, {"yes", "no"});
  if (units) CheckChoice("units", *units, {"words", "characters"});
  CheckOutput(out);

  Sentences sentences = IsOtherCorpus(text) ? SentencesOfCorpus(text, IsChosen(units, "characters"))
                                            : ReadSentences(text, IsChosen(keys, "yes"), IsChosen(units, "characters"));
  fmt::print(stderr, "text:         {} sentences, {} {}; {}\n", sentences.count,
             std::ssize(sentences.text) - 2 * sentences.count, sentences.in_characters ? "characters" : "words",
             sentences.had_keys ? "each line's key is left out" : "the lines have no keys");
  const KneserNeyModel model = EstimateKneserNey(std::move(sentences), order);
  ReportOrders(model);
  WriteArpa(model.table, out);
  fmt::print(stderr, "wrote {}\n", out);
}

}  // namespace senone
