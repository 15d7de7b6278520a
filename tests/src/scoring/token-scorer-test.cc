#include "src/scoring/token-scorer.h"

#include "src/tokens/lexicon.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

TEST(TokenScorer, CountsCharactersInScriptsWithoutSpaces) {
  const auto rate = [](const std::string& transcript) {
    const TokenSet tokens = TokenSet::FromTranscripts(TokenKind::kCharacters, std::span(&transcript, 1));
    return RateName(TokenScorer(tokens, std::span(&transcript, 1)).Unit());
  };
  for (const char* transcript : {"我 喜欢 computer", "ありがとう", "สวัสดี"}) EXPECT_EQ(rate(transcript), "CER");
  for (const char* transcript : {"it is 語", "नमस्ते", "مرحبا", "안녕 하세요", "👧"}) EXPECT_EQ(rate(transcript), "WER");
}

TEST(TokenScorer, CountsPhonesAgainstTheFirstPronunciation) {
  const TokenSet tokens = TokenSet::FromLexicon({"lexicon", "A AH\nA EY\nAN AH N\n"});
  const TokenScorer scorer(tokens, {});
  EXPECT_EQ(FormatWordErrorRate(scorer.Count("AN A", "AH N EY"), scorer.Unit()),
            "%PER 33.33 [ 1 / 3, 0 ins, 0 del, 1 sub ]");
  EXPECT_THAT([&] { scorer.Count("THE", ""); }, ThrowsError("no 'THE'"));
}

}  // namespace
}  // namespace senone
