#include <gmock/gmock.h>

#include <sstream>

#include "tests/bin/program-runner.h"

namespace senone {
namespace {

class Suggestions : public testing::Test, protected ProgramRunner {
 protected:
  std::vector<std::string> Completions(const std::string& command) const {
    std::vector<std::string> names;
    std::istringstream lines(Senone(command + " --complete").out);
    for (std::string line; std::getline(lines, line);) names.push_back(line.substr(0, line.find_first_of("=\t")));
    return names;
  }
};

TEST_F(Suggestions, NameWhatIsNearAndNothingFar) {
  for (const auto& [typed, meant] : {std::pair{"trian", "train"},
                                     {"transcr", "transcribe"},
                                     {"nnet-froward", "nnet-forward"},
                                     {"help", "--help"},
                                     {"train --epoch 3", "--epochs"},
                                     {"score --ignore_case=1", "--ignore-case"},
                                     {"nnet-copy --binry=false", "--binary"}}) {
    const Outcome outcome = Senone(typed);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, testing::HasSubstr(fmt::format("did you mean '{}'?", meant)));
  }
  for (const char* typed : {"bicycle", "x", "''", "\xff\xfe", "score --bicycle", "score -x", "nnet-copy --bicycle"})
    EXPECT_THAT(Senone(typed).err, testing::AllOf(testing::HasSubstr("unknown"), Not(testing::HasSubstr("mean"))));
}

TEST_F(Suggestions, EveryCommandCompletesTheOptionsOfItsHelp) {
  const std::vector<std::string> commands = Completions("");
  EXPECT_THAT(commands, testing::IsSupersetOf({"train", "nnet-forward", "--version"}));
  for (const std::string& command : commands) {
    if (command.starts_with('-')) continue;
    const Outcome help = Senone(command + " --help");
    std::vector<std::string> options;
    std::istringstream lines(help.out + help.err);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("  --")) options.push_back(line.substr(2, line.find(' ', 2) - 2));
    }
    EXPECT_THAT(Completions(command), testing::UnorderedElementsAreArray(options)) << command;
  }
}

}  // namespace
}  // namespace senone
