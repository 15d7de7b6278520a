#include "src/tokens/make-tokens.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/error-label.h"
#include "src/io/read-bytes.h"
#include "src/tokens/letter-case.h"
#include "src/tokens/lexicon.h"
#include "src/tokens/subword-model.h"

namespace senone {
namespace {

constexpr int32_t kMaxSubwords = 100'000;

/// The kind that the options name or imply. Throws if they contradict each other.
std::optional<TokenKind> RequestedKind(const TokenOptions& options) {
  std::optional<TokenKind> kind = options.kind;
  const auto imply = [&](bool given, std::string_view option, TokenKind implied) {
    if (!given) return;
    if (kind.value_or(implied) != implied)
      throw Error(
          fmt::format("{} is for {}, but the tokens are {}", option, TokenKindName(implied), TokenKindName(*kind)));
    kind = implied;
  };
  imply(options.lexicon.has_value(), "a lexicon", TokenKind::kPhones);
  imply(options.subwords.has_value(), "a number of subwords", TokenKind::kSubwords);
  imply(options.subword_model.has_value(), "a SentencePiece model", TokenKind::kSubwords);
  if (kind == TokenKind::kPhones && !options.lexicon) throw Error("phones need a lexicon");
  if (options.subwords && options.subword_model)
    throw Error("a SentencePiece model has its own number of subwords; give the model or the number");
  if (options.subwords && (*options.subwords < 1 || *options.subwords > kMaxSubwords))
    throw Error(fmt::format("the number of subwords must be from 1 to {}, not {}", kMaxSubwords, *options.subwords));
  return kind;
}

SubwordModel ReadSubwordModel(const std::filesystem::path& path) {
  const std::string bytes = ReadFile(path);
  return WithErrorLabel(path.string(), [&] { return SubwordModel(bytes); });
}

/// The alphabet, and as many longer pieces as the text has examples for.
int64_t DefaultSubwords(const WordCounts& text) {
  constexpr int64_t kCharactersPerPiece = 200;
  constexpr int64_t kMaxLongerPieces = 500;
  return text.alphabet + 1 + std::min(text.characters / kCharactersPerPiece, kMaxLongerPieces);
}

/// Throws unless a file knows half of the running words, because it is then for another language or letter case.
void CheckKnowsMostWords(const std::filesystem::path& path, const WordCounts& text,
                         const std::function<bool(std::string_view)>& knows) {
  int64_t unknown = 0;
  int64_t highest_count = 0;
  std::string_view commonest;
  for (const auto& [word, count] : text.counts) {
    if (knows(word)) continue;
    unknown += count;
    if (count > highest_count) commonest = word;
    highest_count = std::max(highest_count, count);
  }
  if (2 * unknown <= text.words) return;
  std::string hint;
  for (const std::string& other_case : {ToLowerCase(commonest), ToUpperCase(commonest)}) {
    if (knows(other_case)) hint = fmt::format("; it can spell '{:.200}', and letter case must match", other_case);
  }
  throw Error(fmt::format("{}: cannot spell {} of the transcripts' {} words, such as '{:.200}'{}", path.string(),
                          unknown, text.words, commonest, hint));
}

Lexicon LexiconFor(const std::filesystem::path& path, const WordCounts& text) {
  Lexicon lexicon = Lexicon::Read(path);
  CheckKnowsMostWords(path, text, [&](std::string_view word) { return !lexicon.Pronunciations(word).empty(); });
  return lexicon;
}

SubwordModel SubwordModelFor(const TokenOptions& options, const WordCounts& text) {
  if (text.words == 0) throw Error("the transcripts hold no word");
  if (!options.subword_model)
    return SubwordModel::Train(text, options.subwords ? *options.subwords : DefaultSubwords(text));
  SubwordModel model = ReadSubwordModel(*options.subword_model);
  CheckKnowsMostWords(*options.subword_model, text,
                      [&](std::string_view word) { return model.Split(word).has_value(); });
  return model;
}

}  // namespace

void CheckTokenOptions(const TokenOptions& options) {
  RequestedKind(options);
  if (options.lexicon) Lexicon::Read(*options.lexicon);
  if (options.subword_model) ReadSubwordModel(*options.subword_model);
}

TokenSet MakeTokens(const TokenOptions& options, const TextList& training, const TextList& validation) {
  const std::optional<TokenKind> requested = RequestedKind(options);
  if (options.lexicon) return TokenSet::FromLexicon(LexiconFor(*options.lexicon, WordCounts(training)));
  const TokenKind kind = requested ? *requested : ChooseTokenKind(training);
  const TextList all = training + validation;
  if (kind == TokenKind::kSubwords) return TokenSet::FromSubwords(SubwordModelFor(options, WordCounts(training)), all);
  return TokenSet::FromTranscripts(kind, all);
}

}  // namespace senone
