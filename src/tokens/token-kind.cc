#include "src/tokens/token-kind.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/tokens/word-counts.h"

namespace senone {
namespace {

constexpr std::array<std::string_view, 4> kKindNames = {"words", "characters", "phones", "subwords"};

// A word token can be learnt only from several examples, and a word outside the set can never be recognised. The share
// of the text that rare words make up estimates how often either will hurt on new speech.
bool SuitsWords(const WordCounts& text) {
  constexpr size_t kMaxVocabulary = 500;
  constexpr int64_t kMinExamples = 3;
  constexpr double kMaxRareShare = 0.02;
  double rare_words = 0;
  for (const auto& [word, count] : text.counts) {
    if (count < kMinExamples) rare_words += static_cast<double>(count);
  }
  return text.counts.size() <= kMaxVocabulary && rare_words <= kMaxRareShare * static_cast<double>(text.words);
}

// Subwords need many examples each. A Chinese or Korean character is a syllable, so it is long enough already.
bool SuitsSubwords(const WordCounts& text) {
  constexpr int64_t kMinCharacters = 1'000'000;
  constexpr int64_t kMaxAlphabet = 500;
  return text.characters >= kMinCharacters && text.alphabet <= kMaxAlphabet;
}

}  // namespace

std::string_view TokenKindName(TokenKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

TokenKind ParseTokenKind(std::string_view name) {
  const auto* const found = std::ranges::find(kKindNames, name);
  if (found != kKindNames.end()) return static_cast<TokenKind>(found - kKindNames.begin());
  throw Error(fmt::format("tokens are 'words', 'characters', 'phones' or 'subwords', not '{}'", name));
}

TokenKind ChooseTokenKind(const TextList& transcripts) {
  const WordCounts text(transcripts);
  if (SuitsWords(text)) return TokenKind::kWords;
  return SuitsSubwords(text) ? TokenKind::kSubwords : TokenKind::kCharacters;
}

}  // namespace senone
