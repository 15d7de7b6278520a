#include "src/tokens/token-kind.h"

#include <unordered_map>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

// A word token can be learnt only from several examples, and a word outside the set can never be recognised. The share
// of the text that rare words make up estimates how often either will hurt on new speech.
constexpr size_t kMaxVocabulary = 500;
constexpr int64_t kMinExamples = 3;
constexpr double kMaxRareShare = 0.02;

}  // namespace

std::string_view TokenKindName(TokenKind kind) { return kind == TokenKind::kWords ? "words" : "characters"; }

TokenKind ParseTokenKind(std::string_view name) {
  for (const TokenKind kind : {TokenKind::kWords, TokenKind::kCharacters}) {
    if (name == TokenKindName(kind)) return kind;
  }
  throw Error(fmt::format("tokens are 'words' or 'characters', not '{}'", name));
}

TokenKind ChooseTokenKind(std::span<const std::string> transcripts) {
  std::unordered_map<std::string, int64_t> counts;
  for (const std::string& transcript : transcripts) {
    for (const std::string_view word : SplitWords(transcript)) ++counts[ComposeAccents(word)];
    if (counts.size() > kMaxVocabulary) return TokenKind::kCharacters;
  }
  double all_words = 0;
  double rare_words = 0;
  for (const auto& [word, count] : counts) {
    all_words += static_cast<double>(count);
    if (count < kMinExamples) rare_words += static_cast<double>(count);
  }
  return rare_words <= kMaxRareShare * all_words ? TokenKind::kWords : TokenKind::kCharacters;
}

}  // namespace senone
