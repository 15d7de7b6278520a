#include "src/speakers/backend/error-tradeoff.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "src/io/read-bytes.h"
#include "src/speakers/backend/det-plot.h"
#include "tests/support/external-files.h"
#include "tests/support/temp-dir.h"

namespace senone {
namespace {

/// Two Gaussians, two deviations apart, rounded to multiples of `step`.
LabelledScores GaussianScores(int seed, int targets, int nontargets, double step) {
  std::mt19937 random(seed);
  const auto draw = [&](double mean) { return step * std::round(std::normal_distribution(mean)(random) / step); };
  LabelledScores scores;
  for (int i = 0; i < targets; ++i) scores.targets.push_back(draw(2));
  for (int i = 0; i < nontargets; ++i) scores.nontargets.push_back(draw(0));
  return scores;
}

ErrorRates RatesAt(double threshold, const LabelledScores& scores) {
  const auto share_below = [&](const std::vector<double>& kind) {
    return static_cast<double>(std::ranges::count_if(kind, [&](double score) { return score < threshold; })) /
           kind.size();
  };
  return {share_below(scores.targets), 1 - share_below(scores.nontargets)};
}

TEST(ErrorTradeoff, KnownCases) {
  EXPECT_EQ(ErrorTradeoff({{2, 3}, {0, 1}}).EqualErrorRate(), 0);
  EXPECT_EQ(ErrorTradeoff({{0}, {2, 3}}).EqualErrorRate(), 1);
  EXPECT_EQ(ErrorTradeoff({{5, 5}, {5, 5, 5}}).EqualErrorRate(), 0.5);
  EXPECT_EQ(ErrorTradeoff({{1, 2}, {0, 1}}).EqualErrorRate(), 0.25);
  EXPECT_EQ(DetectionCosts().Of(ErrorTradeoff({{5}, {5}}).Cheapest({})), 1);
}

TEST(ErrorTradeoff, AgreesWithTryingEveryThreshold) {
  for (int seed = 0; seed < 60; ++seed) {
    const LabelledScores scores = GaussianScores(seed, 1 + seed % 17, 1 + seed, seed % 2 == 0 ? 1 : 1e-6);
    std::vector<double> thresholds = scores.targets;
    thresholds.insert(thresholds.end(), scores.nontargets.begin(), scores.nontargets.end());
    thresholds.push_back(HUGE_VAL);
    std::ranges::sort(thresholds);
    const DetectionCosts costs{0.01 + seed / 64.0, 1.0 + seed % 3, 2};
    const double miss_weight = costs.miss * costs.target_prior;
    const double alarm_weight = costs.false_alarm * (1 - costs.target_prior);
    double least_cost = HUGE_VAL;
    double equal_rate = -1;
    ErrorRates before{0, 1};
    for (const double threshold : thresholds) {
      const ErrorRates at = RatesAt(threshold, scores);
      least_cost = std::min(least_cost, miss_weight * at.miss + alarm_weight * at.false_alarm);
      if (equal_rate < 0 && at.miss >= at.false_alarm) {
        equal_rate = (before.false_alarm * at.miss - before.miss * at.false_alarm) /
                     (before.false_alarm - at.false_alarm + at.miss - before.miss);
      }
      before = at;
    }
    const ErrorTradeoff tradeoff(scores);
    EXPECT_NEAR(tradeoff.EqualErrorRate(), equal_rate, 1e-12) << seed;
    EXPECT_NEAR(costs.Of(tradeoff.Cheapest(costs)), least_cost / std::min(miss_weight, alarm_weight), 1e-12) << seed;
  }
}

TEST(ErrorTradeoff, IsWithinOneTrialOfKaldi) {
  const auto compute_eer = FindKaldiProgram("compute-eer");
  if (!compute_eer) GTEST_SKIP() << "KALDI_BIN does not hold compute-eer";
  const TempDir dir;
  for (const auto& [targets, nontargets] : {std::pair{500, 500}, {73, 2000}, {900, 41}, {5, 9}}) {
    const LabelledScores scores = GaussianScores(targets, targets, nontargets, 1e-6);
    std::string lines;
    for (const double score : scores.targets) lines += fmt::format("{} target\n", score);
    for (const double score : scores.nontargets) lines += fmt::format("{} nontarget\n", score);
    const std::string percent = ReadCommandOutput(
        fmt::format("{} - <{} 2>/dev/null", compute_eer->string(), dir.Write("scores", lines).string()));
    EXPECT_NEAR(ErrorTradeoff(scores).EqualErrorRate(), std::stod(percent) / 100, 1.0 / std::min(targets, nontargets));
  }
}

TEST(DetPlot, IsSmallAndStraightForGaussianScores) {
  const std::string svg = DrawDetCurve(ErrorTradeoff(GaussianScores(1, 100000, 100000, 1e-6)), {});
  EXPECT_LT(svg.size(), 30000);
  std::istringstream points(svg.substr(svg.find("points=\"") + 8));
  std::vector<double> offsets;
  char comma = 0;
  for (double x = 0, y = 0; points >> x >> comma >> y;) {
    if (x > 250 && y < 350) offsets.push_back(x - y);
  }
  ASSERT_GT(offsets.size(), 50);
  EXPECT_THAT(offsets, testing::Each(testing::DoubleNear(offsets.front(), 5)));
}

}  // namespace
}  // namespace senone
