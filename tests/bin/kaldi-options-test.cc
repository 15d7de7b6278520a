#include <gmock/gmock.h>

#include "tests/bin/program-runner.h"

namespace senone {
namespace {

class KaldiCommandLine : public testing::Test, protected ProgramRunner {
 protected:
  void SetUp() override { dir_.Write("--m", "[ 1 ]"); }

  bool CopiesAsText(const std::string& options) const {
    const Outcome outcome = Senone(fmt::format("copy-feats {} -- --m -", options));
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out.starts_with(" [");
  }
};

TEST_F(KaldiCommandLine, NamesAndBooleansHaveSeveralSpellings) {
  EXPECT_TRUE(CopiesAsText("--BINARY=F --print_args=0"));
  EXPECT_FALSE(CopiesAsText("--binary=false --binary"));
}

TEST_F(KaldiCommandLine, TheCommandLineOverridesAConfigFile) {
  dir_.Write("conf", "# A comment\r\n\r\n --binary=false  # and another\r\n");
  EXPECT_TRUE(CopiesAsText("--config=conf"));
  EXPECT_FALSE(CopiesAsText("--binary=t --config=conf"));
}

TEST_F(KaldiCommandLine, MistakesHaveKaldisStatuses) {
  dir_.Write("conf", "--binary\nbinary=true\n");
  for (const auto& [arguments, status, message] : std::vector<std::tuple<std::string, int, std::string>>{
           {"--help", 0, "Usage: copy-feats"},
           {"a", 1, "Usage: copy-feats"},
           {"a --binary b", 1, "Usage: copy-feats"},
           {"--what a b", 255, "unknown option --what"},
           {"--binary= a b", 255, "--binary takes true or false"},
           {"--verbose=1x a b", 255, "--verbose takes an integer, not '1x'"},
           {"--write-num-frames a b", 255, "needs a value"},
           {"--config=conf a b", 255, "conf:2: expected --name=value"}}) {
    EXPECT_THAT(Senone("copy-feats " + arguments), testing::FieldsAre(status, "", testing::HasSubstr(message)));
  }
}

TEST_F(KaldiCommandLine, ALinkRunsItsToolWhichLogsAfterTwoFields) {
  EXPECT_THAT(
      ReadCommandOutput(fmt::format(
          "echo 'a [ 1 ]' | \"$(dirname '{}')/../kaldi/copy-feats\" 'ark:cat |' ark:/dev/null 2>&1", Program())),
      testing::MatchesRegex("copy-feats 'ark:cat \\|' ark:/dev/null \n"
                            "LOG \\(copy-feats\\[[^ ]*\\) Copied 1 feature matrices.\n"));
}

}  // namespace
}  // namespace senone
