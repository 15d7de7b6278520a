#include "src/speakers/backend/pair-list.h"

#include <fmt/core.h>

#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

/// As "a b 1;", with "-" for no value.
std::string PairsOf(std::string_view contents, PairList (*read)(std::string_view) = ReadTrials) {
  const TempDir dir;
  const PairList list = read(dir.Write("list", contents).string());
  std::string text;
  for (const PairList::Pair& pair : list.pairs) {
    text += fmt::format("{} {} {};", list.keys[pair.enrolment], list.keys[pair.test],
                        pair.value ? fmt::format("{}", *pair.value) : "-");
  }
  return text;
}

TEST(PairList, TrialsAreReadAsPeopleSaveThem) {
  for (const char* contents :
       {"a b target\na c nontarget\n", "1 a b\n0 a c", "\uFEFFa\tb\tTarget\r\n\r\n a\u00a0c NON-TARGET \r\n",
        "1,a,b\r0,a,c\r,,\r", "\"a\";\"b\";TRUE;\n\"a\";\"c\";FALSE;\n", "a, b, 1\na, c, 0\n",
        "My trials\n1 a b\n0 a c\n", "Trials of May\n\nenrol,test,label\na,b,tgt\n# so far\na,c,imp\n"}) {
    EXPECT_EQ(PairsOf(contents), "a b 1;a c 0;") << contents;
  }
}

TEST(PairList, KeysAreNotTakenForLabelsSeparatorsOrTitles) {
  EXPECT_EQ(PairsOf("1 0 target\n0 1 nontarget\n"), "1 0 1;0 1 0;");
  EXPECT_EQ(PairsOf("1 5 0\n0 5 7\n"), "5 0 1;5 7 0;");
  EXPECT_EQ(PairsOf("1 5 0\n7 5 1\n"), "1 5 0;7 5 1;");
  EXPECT_EQ(PairsOf("a,1 b\nc e\u0301\n"), "a,1 b -;c \u00e9 -;");
  EXPECT_EQ(PairsOf("Enroll,Test\n a ,b\n"), "a b -;");
  EXPECT_EQ(PairsOf("model_a x\nmodel_b y\n"), "model_a x -;model_b y -;");
  EXPECT_EQ(PairsOf("a b\na c target\n"), "a b -;a c 1;");
}

TEST(PairList, MalformedLinesAreNamed) {
  EXPECT_THAT([] { PairsOf("a b targt\na c target\n"); }, ThrowsError("list:1: expected", "'a b targt'"));
  EXPECT_THAT([] { PairsOf("1 a b\n\n2 a c\n"); }, ThrowsError("list:3: expected '1|0 KEY KEY'"));
  EXPECT_THAT([] { PairsOf("a,b,is not a target\na,c,target\n"); }, ThrowsError("list:1: expected"));
  EXPECT_THAT([] { PairsOf("a b\nc\n"); }, ThrowsError("list:2: expected"));
  EXPECT_THAT([] { PairsOf("\n# nothing\n"); }, ThrowsError("list: holds no line"));
  EXPECT_THAT([] { PairsOf("a;b;1\na;c;0,5\n", ReadScores); }, ThrowsError("list:2: expected 'KEY KEY SCORE'"));
}

TEST(PairList, ScoresMayHaveAHeaderAndLabels) {
  EXPECT_EQ(PairsOf("enrol test score\na b -1e-2 target\na c +3\n", ReadScores), "a b -0.01;a c 3;");
}

TEST(KeyIndex, NumbersKeysInTheirOrderAsItGrows) {
  KeyIndex index;
  for (int i = 0; i < 3000; ++i) {
    const std::string key = std::to_string(i);
    const std::string old = std::to_string(i / 2);
    ASSERT_FALSE(index.Find(key));
    ASSERT_THAT(index.Add(std::vector<std::string_view>{key, old, key}), testing::ElementsAre(i, i / 2, i));
    ASSERT_EQ(index[i / 2], old);
  }
}

TEST(KeyIndex, FindsPathsAsRecipesNameThem) {
  const KeyIndex index(std::vector<std::string>{"a/b.wav", "a/b", "a-b", "a-c", "talk"}, "");
  EXPECT_EQ(index.FindByPath("a/b.wav"), 0);
  EXPECT_EQ(index.FindByPath("a/b.m4a"), 1);
  EXPECT_EQ(index.FindByPath("a/c.wav"), 3);
  EXPECT_EQ(index.FindByPath("a/c"), 3);
  for (const char* unknown : {"talk.2", "talk.", "talk.d/x", "c.wav"})
    EXPECT_FALSE(index.FindByPath(unknown)) << unknown;
}

}  // namespace
}  // namespace senone
