#include "src/tokens/token-kind.h"

#include "src/io/read-bytes.h"
#include "src/io/text-table.h"
#include "tests/support/external-files.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

std::vector<std::string> EachWordSaid(int vocabulary, int times) {
  std::vector<std::string> transcripts(vocabulary * times);
  for (size_t i = 0; i < transcripts.size(); ++i) transcripts[i] = std::to_string(i % vocabulary);
  return transcripts;
}

std::vector<std::string> Values(const TextTable& table) {
  std::vector<std::string> values;
  for (const TextTable::Entry& entry : table.Entries()) values.push_back(entry.value);
  return values;
}

TEST(TokenKind, WordsNeedASmallVocabularyThatRecurs) {
  EXPECT_EQ(ChooseTokenKind(EachWordSaid(10, 270)), TokenKind::kWords);
  EXPECT_EQ(ChooseTokenKind(EachWordSaid(100, 2)), TokenKind::kCharacters);
  EXPECT_EQ(ChooseTokenKind(EachWordSaid(1000, 10)), TokenKind::kCharacters);
}

TEST(TokenKind, SubwordsNeedMuchTextInASmallAlphabet) {
  std::vector<std::string> transcripts = EachWordSaid(1000, 1);
  for (std::string& transcript : transcripts) transcript += std::string(1000, 'a');
  EXPECT_EQ(ChooseTokenKind(transcripts), TokenKind::kSubwords);
  for (int i = 0; i < 1000; ++i)  // Han characters, from U+5000 on.
    transcripts[i] += {'\xe5', static_cast<char>(0x80 + i / 64), static_cast<char>(0x80 + i % 64)};
  EXPECT_EQ(ChooseTokenKind(transcripts), TokenKind::kCharacters);
}

TEST(TokenKind, SuitsRealCorpora) {
  const auto an4 = FindShared("data/an4/etc/an4_train.transcription");
  const auto sentences = FindShared("data/speechocean762/train/text");
  if (!an4 || !sentences) GTEST_SKIP() << "the corpora are absent";
  const std::string an4_text = ReadCommandOutput("sed -E 's,</?s>|[(].*,,g' '" + an4->string() + "'");
  EXPECT_EQ(ChooseTokenKind(std::span(&an4_text, 1)), TokenKind::kWords);
  EXPECT_EQ(ChooseTokenKind(Values(ReadTextTable(*sentences))), TokenKind::kCharacters);
}

TEST(TokenKind, RefusesOtherNames) {
  EXPECT_THAT([] { ParseTokenKind("bytes"); }, ThrowsError("not 'bytes'"));
}

}  // namespace
}  // namespace senone
