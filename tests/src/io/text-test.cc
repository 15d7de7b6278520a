#include "src/io/text.h"

#include <cstdint>

#include "tests/support/throws-error.h"

namespace senone {
namespace {

using testing::ElementsAre;

TEST(Text, SplitsWordsOnAnyWhitespace) {
  EXPECT_THAT(SplitWords(" a \t bc\r\n"), ElementsAre("a", "bc"));
  EXPECT_THAT(SplitWords("\u00a0à\u00a0b\u3000語\u3000"), ElementsAre("à", "b", "語"));
  EXPECT_THAT(SplitWords(" \t"), ElementsAre());
}

TEST(Text, ParsesOnlyWholeNumbersThatFit) {
  EXPECT_EQ(ParseNumber<double>("1.5e-1"), 0.15);
  EXPECT_EQ(ParseNumber<int>("-7"), -7);
  EXPECT_EQ(ParseNumber<double>("1,5"), std::nullopt);
  EXPECT_EQ(ParseNumber<int>(""), std::nullopt);
  EXPECT_EQ(ParseNumber<int32_t>("3000000000"), std::nullopt);
  EXPECT_EQ(ParseNumber<uint64_t>("-1"), std::nullopt);
}

TEST(Text, ComposesAccents) {
  EXPECT_EQ(ComposeAccents("cafe\u0301"), "caf\u00e9");
  EXPECT_THAT([] { ComposeAccents("caf\xE9"); }, ThrowsError("not UTF-8"));
}

TEST(Text, SplitsCodePointsOfEveryLength) {
  EXPECT_THAT(SplitCodePoints("až語𝄞"), ElementsAre("a", "ž", "語", "𝄞"));
  EXPECT_THAT([] { SplitCodePoints("a\xE8\xAA"); }, ThrowsError("not UTF-8"));
}

}  // namespace
}  // namespace senone
