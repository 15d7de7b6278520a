#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/bin/program-runner.h"

namespace senone {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

class ScoreCommand : public testing::Test, public ProgramRunner {
 protected:
  void SetUp() override {
    dir_.Write("data/text", "a ONE TWO\nb THREE FOUR\n");
    dir_.Write("hyp", "b THREE FOR\na ONE TWO\n");
  }
};

TEST_F(ScoreCommand, PrintsOneLineForFilesDirectoriesAndStandardInput) {
  for (const char* arguments : {"score data/text hyp", "score data hyp", "score data - <hyp"}) {
    EXPECT_THAT(Senone(arguments), FieldsAre(0, "%WER 25.00 [ 1 / 4, 0 ins, 0 del, 1 sub ]\n", ""));
  }
}

TEST_F(ScoreCommand, ReportsUnmatchedKeys) {
  dir_.Write("hyp", "a ONE TWO\nz NINE\n");
  EXPECT_THAT(Senone("score data hyp"),
              FieldsAre(0, "%WER 50.00 [ 2 / 4, 0 ins, 2 del, 0 sub ]\n",
                        AllOf(HasSubstr("deletions (1): b\n"), HasSubstr("scored (1): z\n"))));
}

TEST_F(ScoreCommand, FailsWhenThereIsNothingToScore) {
  dir_.Write("other", "z NINE\n");
  dir_.Write("silent", "a\nb\n");
  EXPECT_THAT(Senone("score data other"), FieldsAre(1, "", HasSubstr("data/text and other share no key")));
  EXPECT_THAT(Senone("score data /dev/null"), FieldsAre(1, "", HasSubstr("no hypothesis")));
  EXPECT_THAT(Senone("score silent hyp"), FieldsAre(1, "", "senone score: error: silent: holds no reference word\n"));
}

TEST_F(ScoreCommand, FailsWhenItsOutputIsLost) {
  EXPECT_THAT(Senone("score data hyp >/dev/full"), FieldsAre(1, "", HasSubstr("cannot write to standard output")));
}

TEST_F(ScoreCommand, WrongUsageExitsWith2) {
  for (const char* arguments :
       {"", "scor", "score data", "score data hyp hyp", "score --hel", "score - -", "score '' hyp"}) {
    EXPECT_THAT(Senone(arguments), FieldsAre(2, "", HasSubstr("--help'"))) << arguments;
  }
}

TEST_F(ScoreCommand, HelpAndVersionGoToStandardOutput) {
  EXPECT_THAT(Senone("score --help"), FieldsAre(0, StartsWith("Usage: senone score REF HYP\n"), ""));
  EXPECT_THAT(Senone("--help"), FieldsAre(0, HasSubstr("\n  score "), ""));
  EXPECT_THAT(Senone("--version"), FieldsAre(0, testing::MatchesRegex("senone [0-9.]+\n"), ""));
}

}  // namespace
}  // namespace senone
