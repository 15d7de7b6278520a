#include "src/tokens/token-set.h"

#include <random>

#include "tests/support/throws-error.h"

namespace senone {
namespace {

using Strings = std::vector<std::string>;
using Ids = std::vector<int32_t>;

TEST(TokenSet, SpellsWords) {
  const TokenSet tokens = TokenSet::FromTranscripts(TokenKind::kWords, Strings{"ON GO", "GO"});
  EXPECT_EQ(tokens.Symbols(), (Strings{"<blk>", "▁GO", "▁ON"}));
  EXPECT_EQ(tokens.Encode(" GO\tGO  ON "), (Ids{1, 1, 2}));
  EXPECT_EQ(tokens.Encode(""), Ids());
}

TEST(TokenSet, SpellsComposedCharactersWithGapsBetweenWords) {
  const TokenSet tokens = TokenSet::FromTranscripts(TokenKind::kCharacters, Strings{"e\u0301a a"});
  EXPECT_EQ(tokens.Symbols(), (Strings{"<blk>", "a", "\u00e9", "▁"}));
  EXPECT_EQ(tokens.Encode(" a  \u00e9e\u0301 "), (Ids{1, 3, 2, 2}));
}

TEST(TokenSet, ReportsTheFirstUnknownSymbol) {
  const TokenSet tokens(TokenKind::kWords, {"<blk>", "▁GO"});
  std::string unknown;
  EXPECT_EQ(tokens.Encode("GO UP NOW", &unknown), std::nullopt);
  EXPECT_EQ(unknown, "▁UP");
  EXPECT_EQ(tokens.Encode("<blk>"), std::nullopt);
}

TEST(TokenSet, DecodingDropsBlanksAndStrayGaps) {
  const TokenSet tokens(TokenKind::kCharacters, {"<blk>", "a", "▁"});
  EXPECT_EQ(tokens.Decode(Ids{2, 1, 0, 1, 2, 0, 2, 1, 2}), "aa a");
  EXPECT_THAT([&] { tokens.Decode(Ids{3}); }, ThrowsError("id 3"));
}

TEST(TokenSet, EveryTranscriptDecodesToItself) {
  const Strings pieces = {"a", "ž", "語", "▁", "<blk>", "<U+2581>", "'"};
  std::mt19937 random(1);
  Strings transcripts(200);
  for (std::string& transcript : transcripts) {
    for (auto count = random() % 8; count > 0; --count) {
      transcript += pieces[random() % pieces.size()] + (count > 1 && random() % 2 == 0 ? " " : "");
    }
  }
  for (const TokenKind kind : {TokenKind::kWords, TokenKind::kCharacters}) {
    const TokenSet built = TokenSet::FromTranscripts(kind, transcripts);
    const TokenSet restored(ParseTokenKind(TokenKindName(built.Kind())), built.Symbols());
    for (const std::string& transcript : transcripts) {
      const Ids ids = built.Encode(transcript).value();
      EXPECT_THAT(ids, testing::Not(testing::Contains(TokenSet::kBlankId)));
      EXPECT_EQ(restored.Decode(ids), transcript);
    }
  }
}

TEST(TokenSet, RefusesMalformedSymbols) {
  EXPECT_THAT([] { TokenSet(TokenKind::kWords, {}); }, ThrowsError("expected <blk>"));
  EXPECT_THAT([] { TokenSet(TokenKind::kWords, {"▁A", "<blk>"}); }, ThrowsError("expected <blk>"));
  EXPECT_THAT([] { TokenSet(TokenKind::kWords, {"<blk>", "A"}); }, ThrowsError("symbol 1, 'A'"));
  EXPECT_THAT([] { TokenSet(TokenKind::kWords, {"<blk>", "▁A B"}); }, ThrowsError("symbol 1"));
  EXPECT_THAT([] { TokenSet(TokenKind::kCharacters, {"<blk>", "a", "ab"}); }, ThrowsError("symbol 2, 'ab'"));
  EXPECT_THAT([] { TokenSet(TokenKind::kCharacters, {"<blk>", "a", "a"}); }, ThrowsError("1 and 2 are both 'a'"));
  EXPECT_THAT([] { TokenSet::FromTranscripts(TokenKind::kWords, Strings{" "}); }, ThrowsError("no word"));
}

}  // namespace
}  // namespace senone
