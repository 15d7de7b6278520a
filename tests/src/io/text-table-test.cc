#include "src/io/text-table.h"

#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::FieldsAre;

TEST(TextTable, SortsByBytesAndKeepsLineNumbers) {
  EXPECT_THAT(TextTable("t", "é 1\r\n\r\nb two  words \r\nZ\r\n").Entries(),
              ElementsAre(FieldsAre("Z", "", 4), FieldsAre("b", "two  words", 3), FieldsAre("é", "1", 1)));
}

TEST(TextTable, UntidyFilesGiveTheCleanResult) {
  for (const char* contents :
       {"a x y\nb z\n", "a x y\r\nb z\r\n", "a x y\rb z\r", "\uFEFFa x y\n\uFEFFb z\n", "a\tx y\t\n  b \t z\n",
        "\n\na x y\n \t\nb z\n\n", "a x y\nb z", "b z\na x y\n", "a\u00a0x y\nb z\n"}) {
    EXPECT_THAT(TextTable("t", contents).Entries(),
                ElementsAre(FieldsAre("a", "x y", testing::_), FieldsAre("b", "z", testing::_)))
        << contents;
  }
}

TEST(TextTable, ComposesKeysButLeavesPathsAsWritten) {
  const TextTable table("t", "e\u0301 e\u0301.wav\n");
  ASSERT_NE(table.Find("\u00e9"), nullptr);
  EXPECT_EQ(table.Find("\u00e9")->value, "e\u0301.wav");
  EXPECT_EQ(table.Find("e"), nullptr);
}

TEST(TextTable, NamesDuplicateKeys) {
  EXPECT_THAT([] { TextTable("t", "b 1\na 2\nb 3\n"); }, ThrowsError("t:3: duplicate key 'b', first on line 1"));
}

TEST(TextTable, NamesOtherEncodings) {
  EXPECT_THAT([] { TextTable("t", "a 1\nb caf\xE9\n"); }, ThrowsError("t:2: not UTF-8"));
  EXPECT_THAT([] { TextTable("t", "a\0 \0x\0"sv); }, ThrowsError("t:1: not UTF-8"));
}

TEST(TextTable, IsNamedAfterItsFile) {
  const TempDir dir;
  const auto path = dir.Write("text", "\na 1\n");
  const TextTable table = ReadTextTable(path);
  EXPECT_EQ(table.Locate(table.Entries().at(0)), path.string() + ":2");
}

}  // namespace
}  // namespace senone
