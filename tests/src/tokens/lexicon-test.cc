#include "src/tokens/lexicon.h"

#include "src/io/read-bytes.h"
#include "src/tokens/token-set.h"
#include "tests/support/external-files.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

TEST(Lexicon, ReadsEachFormAsTheSameLexicon) {
  for (const char* contents : {
           "A AH\nAND AE N D\nA EY\nA AH\n",
           "\xEF\xBB\xBF\r\nA\tAH \r\n\r\n  AND\tAE  N\u00a0D\r\nA\tEY",
           ";;; a comment\nA  AH\nA(2)  EY # stressed\nAND  AE N D\n",
           "A 0.25 EY\nA 1 AH\nAND 1.0 AE N D\n",
           "A 1e-3 0.2 1.1 0.9 EY\nA 1.0 0.2 1.1 0.9 AH\nAND AE N D\n",
           "A AH #1\nA EY #2\nAND AE N D\n",
       }) {
    EXPECT_EQ(Lexicon("lexicon", contents).Text(), "A 1 AH\nA 1 EY\nAND 1 AE N D\n") << contents;
  }
}

TEST(Lexicon, KeepsOddWordsAndPhones) {
  const Lexicon lexicon("lexicon", "(2) 1 2\n;SEMI 2\nF(X) nan\nF(1)(2) 2 1\ne\u0301 e\u0301\n#HASH \u00e9\n");
  EXPECT_THAT(lexicon.Phones(), testing::ElementsAre("1", "2", "nan", "\u00e9"));
  for (const char* word : {"(2)", ";SEMI", "F(X)", "F(1)", "\u00e9", "#HASH"})
    EXPECT_EQ(lexicon.Pronunciations(word).size(), 1) << word;
  EXPECT_EQ(Lexicon("again", lexicon.Text()).Words(), lexicon.Words());
}

TEST(Lexicon, NamesTheFaultyLine) {
  const auto read = [](const char* contents) { return [=] { Lexicon("lexicon", contents); }; };
  EXPECT_THAT(read("A AH\n\nB\n"), ThrowsError("lexicon:3: 'B' has no phones"));
  EXPECT_THAT(read("A 0.5\n"), ThrowsError("lexicon:1: 'A' has no phones"));
  EXPECT_THAT(read("A -2.3 AH\n"), ThrowsError("lexicon:1: the probability of 'A' is -2.3"));
  EXPECT_THAT(read("A AH\nCAF\xC9 K\n"), ThrowsError("lexicon:2: not UTF-8"));
  EXPECT_THAT(read(";;; nothing\n"), ThrowsError("lexicon: holds no word"));
  std::string one_word;
  for (int phone = 0; phone <= 1000; ++phone) one_word.append("A P").append(std::to_string(phone)).append("\n");
  EXPECT_THAT(read(one_word.c_str()), ThrowsError("lexicon:1001: 'A' has more than 1000"));
}

TEST(Lexicon, SpellsWordsInPhones) {
  const TokenSet built = TokenSet::FromLexicon({"lexicon", "A AH\nA EY\nAN AH N\n"});
  const TokenSet tokens = TokenSet::FromMetadata(built.ToMetadata());
  EXPECT_THAT(tokens.Symbols(), testing::ElementsAre("<blk>", "▁AH", "▁EY", "▁N"));
  EXPECT_EQ(tokens.Spellings("A"), (std::vector<std::vector<int32_t>>{{1}, {2}}));
  EXPECT_EQ(tokens.Decode(tokens.Encode("AN A").value()), "AH N AH");
  std::string unknown;
  EXPECT_EQ(tokens.Encode("A THE", &unknown), std::nullopt);
  EXPECT_EQ(unknown, "THE");
}

TEST(Lexicon, ReadsAn4) {
  const auto path = FindShared("data/an4/etc/an4.dic");
  if (!path) GTEST_SKIP() << "the corpus is absent";
  const Lexicon lexicon = Lexicon::Read(*path);
  EXPECT_EQ(lexicon.Words().size(), std::stoul(ReadCommandOutput("grep -vc '(' '" + path->string() + "'")));
  EXPECT_EQ(lexicon.Pronunciations("AND").size(), 2);
}

}  // namespace
}  // namespace senone
