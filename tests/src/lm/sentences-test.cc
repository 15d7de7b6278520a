#include "src/lm/sentences.h"

#include <gmock/gmock.h>

#include "src/io/large-text.h"
#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

std::string Joined(const Sentences& sentences) {
  std::string text;
  for (const WordId word : sentences.text) {
    if (word != Sentences::kStart) text.append(word == Sentences::kEnd ? "|" : sentences.words[word]).append(" ");
  }
  return text;
}

std::string ReadAsFile(const std::string& contents, std::optional<bool> has_keys = {}) {
  return Joined(ReadSentences(TempDir().Write("lines", contents), has_keys));
}

TEST(Sentences, LoseTheirKeysAndNoOtherWord) {
  EXPECT_EQ(ReadAsFile("u-1 go on\nu-2 go\nu-3\n"), "go on | go | ");
  EXPECT_EQ(ReadAsFile("go on\ngo\non we go\n"), "go on | go | on we go | ");
  EXPECT_EQ(ReadAsFile("open door\nshut window\n", false), "open door | shut window | ");
  EXPECT_EQ(ReadAsFile("anna door\nbert window\n", true), "door | window | ");
  const TempDir data;
  data.Write("text", "anna door\nbert window\n");
  EXPECT_EQ(ReadSentences(data.Path()).words.Size(), 5);
  data.Write("wav.scp", "");
  EXPECT_EQ(Joined(ReadSentences(data.Path() / "text")), "door | window | ");
}

TEST(Sentences, AreRefusedIfTheirFirstWordsMayOrMayNotBeKeys) {
  for (const char* text :
       {"open door\nshut window\n", "yes\nno\n", "1\n2\n", "u1 a\nu2 b\nu1 a\nu2 b\n", "u1 a b\na b\nb a\n"})
    EXPECT_THAT([&] { ReadAsFile(text); }, ThrowsError("--keys yes or --keys no")) << text;
  const TempDir data;
  data.Write("text", "go on\ngo\n");
  EXPECT_THAT([&] { ReadSentences(data.Path()); }, ThrowsError("'go' begins several"));
}

TEST(Sentences, ComeAsPeopleSaveThem) {
  EXPECT_EQ(ReadAsFile("\xEF\xBB\xBF<s> a\tb </s>\r\n\r\n  a cafe\u0301\ra caf\u00E9"),
            "a b | a caf\u00E9 | a caf\u00E9 | ");
  EXPECT_THAT([] { ReadAsFile("a\na </s> b\n"); }, ThrowsError("lines:2", "'</s>' is inside"));
  EXPECT_THAT([] { ReadAsFile("a\n\xE9\n"); }, ThrowsError("lines:2", "UTF-8"));
  EXPECT_THAT([] { ReadAsFile(" \n"); }, ThrowsError("holds no word"));
}

TEST(LargeTextReader, KeepsLinesWholeAcrossBlocks) {
  const TempDir dir;
  // With three bytes to a line, some block ends between a carriage return and its line feed.
  std::string text(600000, 'b');
  constexpr int kLines = 300000;
  for (int i = 0; i < kLines; ++i) text += "\r\na";
  LargeTextReader reader(dir.Write("lines", text));
  EXPECT_EQ(reader.Next().value().size(), 600000);
  int lines = 0;
  while (reader.Next() == "a") ++lines;
  EXPECT_EQ(lines, kLines);
  EXPECT_THAT(reader.Locate(), testing::EndsWith(":300001"));
}

TEST(Sentences, AreDividedIntoCharactersIfTheyRunOn) {
  EXPECT_EQ(ReadAsFile("我们用GPU训练\n他有3个问题吗 OK\n"), "我 们 用 GPU 训 练 | 他 有 3 个 问 题 吗 OK | ");
  EXPECT_EQ(ReadAsFile("北京的录音1 我们去学校\n北京的录音2 你好\n"), "我 们 去 学 校 | 你 好 | ");
  EXPECT_EQ(ReadAsFile("u1 我们 去 学校\nu2 สวัสดี ครับ\n"), "我们 去 学校 | สวัสดี ครับ | ");
  const TempDir dir;
  EXPECT_EQ(Joined(ReadSentences(dir.Write("lines", "我们去学校\n"), {}, false)), "我们去学校 | ");
  EXPECT_EQ(Joined(ReadSentences(dir.Write("lines", "我们 去\n"), false, true)), "我 们 去 | ");
}

}  // namespace
}  // namespace senone
