#include "src/scoring/token-scorer.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {

TokenScorer::TokenScorer(const TokenSet& tokens, const TextList& transcripts)
    : tokens_(tokens), unit_(tokens.Kind() == TokenKind::kPhones ? ErrorUnit::kPhones : ChooseErrorUnit(transcripts)) {}

std::string TokenScorer::Reference(std::string_view transcript) const {
  if (unit_ != ErrorUnit::kPhones) return std::string(transcript);
  std::string unknown;
  const std::optional<std::vector<int32_t>> phones = tokens_.Encode(transcript, &unknown);
  if (!phones) throw Error(fmt::format("the lexicon has no '{}'", unknown));
  return tokens_.Decode(*phones);
}

}  // namespace senone
