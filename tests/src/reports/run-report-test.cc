#include "src/reports/run-report.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "src/io/read-bytes.h"
#include "src/reports/line-chart.h"
#include "src/reports/run-metrics.h"
#include "src/reports/run-page.h"
#include "tests/support/temp-dir.h"

namespace senone {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

RunRecord LongRun(int64_t stretches) {
  RunRecord run;
  run.epochs = 1;
  run.total_steps = stretches;
  for (int64_t step = 1; step <= stretches; ++step) {
    const auto number = static_cast<double>(step);
    run.Add({{step, number / static_cast<double>(stretches), 10 * number}, 1e-3, number, 1, 600, 10});
  }
  return run;
}

TEST(RunRecord, StaysSmallAndEvenAndLosesNoStep) {
  constexpr int64_t kSteps = 5000;
  const RunRecord run = LongRun(kSteps);
  ASSERT_EQ(run.stretches.size(), RunRecord::kMostStretches);
  int64_t step = 0;
  for (const Stretch& stretch : run.stretches) {
    EXPECT_LE(stretch.end.step - step, 2 * kSteps / RunRecord::kMostStretches);
    EXPECT_DOUBLE_EQ(stretch.LossPerLabel(), static_cast<double>(step + 1 + stretch.end.step) / 2);
    EXPECT_DOUBLE_EQ(stretch.Speed(), 60);
    step = stretch.end.step;
  }
  EXPECT_EQ(step, kSteps);
  EXPECT_LT(RunPage(run).size(), 50000);
}

TEST(RunReport, KeepsUsersTextAsText) {
  const std::string text = "<x a=\"b\">&\\\n\xff";
  RunRecord run = LongRun(2);
  run.command = run.cause = text;
  run.choices = {{text, text}};
  const UtteranceResult result{text, text, {{text, text}, {text, ""}, {"", text}}};
  run.Add({2, 1, 20}, {{0.5, text, 3}, {result}, {result, {text, text}}});
  EXPECT_THAT(RunPage(run), AllOf(HasSubstr("<ins>&#60;x a=&#34;b&#34;&#62;&#38;"), Not(HasSubstr("<x"))));

  std::istringstream lines(RunMetrics(run));
  std::vector<nlohmann::json> objects;
  for (std::string line; std::getline(lines, line);) objects.push_back(nlohmann::json::parse(line));
  ASSERT_EQ(objects.size(), 7);
  EXPECT_EQ(objects[0]["command"], "<x a=\"b\">&\\\n\uFFFD");
  EXPECT_EQ(objects[2]["loss"], 2);
  EXPECT_EQ(objects[3]["percent"], 3);
}

TEST(LineChart, KeepsAnyValuesInsideItsPicture) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const double unit = trial % 10 == 0 ? 0 : std::pow(10, std::uniform_real_distribution(-9.0, 9.0)(random));
    Curve curve{"c", {{0, NAN}}};
    for (int x = 0; x <= trial % 4; ++x)
      curve.points.push_back({1.0 * x, unit * std::exp(std::normal_distribution(0.0, 1.0 + trial % 7)(random))});
    const std::string chart = LineChart({"title", "x", 3, trial % 3 != 0}, {curve});
    ASSERT_LT(chart.size(), 4000) << chart;
    std::istringstream points(chart.substr(chart.find("points=\"") + 8));
    int count = 0;
    char comma = 0;
    for (double x = 0, y = 0; points >> x >> comma >> y; ++count)
      ASSERT_TRUE(x > 0 && x < 440 && y > 0 && y < 250) << chart;
    EXPECT_EQ(count, trial % 4 + 1) << chart;
  }
}

TEST(RunReportDeathTest, SaysThatItRunsAndThenThatASignalStoppedIt) {
  const TempDir dir;
  const auto run = [&] {
    RunReport report(dir.Path(), "command");
    report.Start(/*resumes=*/false);
    while (!exists(dir.Path() / "report.html")) usleep(1000);
    std::filesystem::copy(dir.Path() / "report.html", dir.Path() / "before.html");
    kill(getpid(), SIGTERM);
    sleep(20);
  };
  EXPECT_EXIT(run(), testing::KilledBySignal(SIGTERM), "");
  EXPECT_THAT(ReadFile(dir.Path() / "before.html"), AllOf(HasSubstr(">running<"), HasSubstr("refresh")));
  EXPECT_THAT(ReadFile(dir.Path() / "report.html"), AllOf(HasSubstr(">stopped<"), Not(HasSubstr("refresh"))));
}

TEST(RunReport, WarnsIfItCannotWrite) {
  const TempDir dir;
  create_directory(dir.Path() / "report.html");
  testing::internal::CaptureStderr();
  {
    RunReport report(dir.Path(), "command");
    report.Start(/*resumes=*/false);
    report.End(RunRecord::State::kDone);
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("warning: the report is out of date"));
  EXPECT_TRUE(IsDone(ReadFile(dir.Path() / "metrics.jsonl")));
}

}  // namespace
}  // namespace senone
