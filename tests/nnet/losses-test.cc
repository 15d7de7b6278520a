#include <algorithm>
#include <cmath>

#include "nnet/losses/ctc.h"
#include "nnet/losses/frame-objective.h"
#include "tests/nnet/test-model.h"
#include "tests/support/device-test.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using Transcript = std::vector<int32_t>;

SENONE_DEVICE_SUITE(LossTest);

constexpr int kClasses = 3;

/// The features are the scores, and the input gradient is the loss's own.
Derivatives Score(const Examples& examples, bool ctc, Device& device) {
  TestModel model({R"({type="log-softmax"})", kClasses, kClasses, {}, ctc}, device);
  model.examples = examples;
  return model.Differentiate();
}

std::vector<double> Probabilities(const Values& scores) {
  std::vector<double> probabilities(scores.size());
  for (size_t i = 0; i < scores.size(); ++i) {
    double sum = 0;
    for (int c = 0; c < kClasses; ++c) sum += std::exp(double{scores[i - i % kClasses + c]} - scores[i]);
    probabilities[i] = 1 / sum;
  }
  return probabilities;
}

Transcript Collapse(Transcript path) {
  path.erase(std::unique(path.begin(), path.end()), path.end());
  std::erase(path, Ctc::kBlank);
  return path;
}

/// CTC by its definition: a sum over every path that collapses to the transcript.
Derivatives SumOverAllPaths(const Examples& examples) {
  double labels = 0;
  for (const Example& example : examples) labels += static_cast<double>(example.labels.size());
  labels = std::max(labels, 1.0);
  Derivatives result{};
  for (const Example& example : examples) {
    const std::vector<double> probabilities = Probabilities(example.features);
    Transcript path(probabilities.size() / kClasses);
    std::vector<double> occupancy(probabilities.size());
    double total = 0;
    for (int number = 0; number < std::lround(std::pow(kClasses, path.size())); ++number) {
      double probability = 1;
      for (int t = 0, rest = number; t < std::ssize(path); ++t, rest /= kClasses) {
        path[t] = rest % kClasses;
        probability *= probabilities[t * kClasses + path[t]];
      }
      if (Collapse(path) != example.labels) continue;
      total += probability;
      for (size_t t = 0; t < path.size(); ++t) occupancy[t * kClasses + path[t]] += probability;
    }
    result.loss -= std::log(total) / labels;
    for (size_t i = 0; i < occupancy.size(); ++i) {
      result.gradients["input"].push_back((probabilities[i] - occupancy[i] / total) / labels);
    }
  }
  return result;
}

void ExpectSame(const Derivatives& actual, const Derivatives& expected) {
  EXPECT_NEAR(actual.loss, expected.loss, 1e-5 * expected.loss);
  EXPECT_THAT(actual.gradients.at("input"),
              testing::Pointwise(testing::FloatNear(1e-5F), expected.gradients.at("input")));
}

Example RandomScores(size_t frames, const Transcript& labels) {
  return {RandomValues(frames * kClasses, frames + labels.size()), labels};
}

TEST_P(LossTest, CtcIsTheSumOverAllPaths) {
  const Examples examples{
      RandomScores(6, {1, 2}), RandomScores(7, {1, 1, 2}), RandomScores(7, {2, 1, 2, 1}), RandomScores(4, {}),
      RandomScores(1, {}),     RandomScores(1, {2}),       RandomScores(3, {1, 2, 1}),    RandomScores(5, {2, 2, 2}),
  };
  for (const Example& example : examples) {
    SCOPED_TRACE(testing::PrintToString(example.labels));
    ExpectSame(Score({example}, /*ctc=*/true, device()), SumOverAllPaths({example}));
  }
  const Examples batch(examples.begin(), examples.end() - 1);  // Seven, so that a place is left unused.
  ExpectSame(Score(batch, /*ctc=*/true, device()), SumOverAllPaths(batch));
}

TEST_P(LossTest, CtcCountsThePathsOfALongTranscript) {
  // With no repeats, L labels have (T + L choose 2L) paths through T frames, and equal scores make them equally likely.
  constexpr int kLabels = 600;
  constexpr int kFrames = 900;
  Example example{Values(kFrames * kClasses), {}};
  for (int i = 0; i < kLabels; ++i) example.labels.push_back(1 + i % 2);
  const double log_paths =
      std::lgamma(kFrames + kLabels + 1) - std::lgamma(2 * kLabels + 1) - std::lgamma(kFrames - kLabels + 1);
  const Derivatives result = Score({example}, /*ctc=*/true, device());
  EXPECT_NEAR(result.loss * kLabels, kFrames * std::log(kClasses) - log_paths, 0.02);

  // The paths share the frames evenly among the 2L + 1 states, after one for each label.
  const Values& gradient = result.gradients.at("input");
  double blank_frames = 0;
  for (int t = 0; t < kFrames; ++t) blank_frames += 1.0 / kClasses - kLabels * gradient[t * kClasses];
  EXPECT_NEAR(blank_frames, (kFrames - kLabels) * (kLabels + 1.0) / (2 * kLabels + 1), 0.1);
}

TEST_P(LossTest, BothLossesStayExactWhenTheLabelIsVeryUnlikely) {
  const Examples examples{{{500, -500, 0, 500, 0, -500}, {1, 2}}};
  const Derivatives expected{1000, {{"input", {0.5F, -0.5F, 0, 0.5F, 0, -0.5F}}}};
  ExpectSame(Score(examples, /*ctc=*/true, device()), expected);
  ExpectSame(Score(examples, /*ctc=*/false, device()), expected);
}

TEST(CtcTest, NeedsAFrameForEachLabelAndEachRepeat) {
  EXPECT_EQ(Ctc::FramesNeeded({}), 0);
  EXPECT_EQ(Ctc::FramesNeeded(Transcript{1, 2, 1}), 3);
  EXPECT_EQ(Ctc::FramesNeeded(Transcript{1, 1, 1, 2}), 6);
}

TEST(LabelsTest, ThatDoNotFitAreAnError) {
  const auto score = [](size_t frames, const Transcript& labels, bool ctc) {
    return [=] { Score({RandomScores(frames, labels)}, ctc, Device::Cpu()); };
  };
  EXPECT_THAT(score(4, {1, 1, 2, 1}, true), ThrowsError("CTC", "4 output frames but needs 5"));
  EXPECT_THAT(score(4, {1, 0}, true), ThrowsError("CTC", "blank"));
  EXPECT_THAT(score(4, {3}, true), ThrowsError("label 3", "3 classes"));
  EXPECT_THAT(score(1, {-1}, false), ThrowsError("label -1"));
  EXPECT_THAT(score(3, {1, 2}, false), ThrowsError("cross-entropy", "3 output frames but 2 labels"));
}

SENONE_DEVICE_SUITE(FrameObjectiveTest);

TEST_P(FrameObjectiveTest, HasTheGradientOfItsSum) {
  using Kind = FrameObjective::Kind;
  const FrameObjective objective(device(), {{Kind::kCrossEntropy, {{0, 3, true}, {3, 2, true}}, 0.7F},
                                            {Kind::kSquaredError, {{5, 2, false}}, 0.3F, true}});
  TestModel model({R"({type="tanh"})", 7, 7}, device());
  model.loss = &objective;
  model.examples = {{RandomValues(21, 1), {3}}};
  using Targets = std::vector<FrameObjective::Target>;
  for (const Targets& targets : {Targets{{0, 0.25F}, {2, 0.75F}}, Targets{{4, 1}, {6, -2}}, Targets{{5, 0.5F}}})
    FrameObjective::AppendFrame(1.5F, targets, model.examples[0].labels);

  const Values gradient = model.Differentiate().gradients.at("input");
  for (size_t i = 0; i < gradient.size(); ++i) {
    const auto sum_after = [&](float step) {
      model.examples[0].features[i] += step;
      return 3 * model.Differentiate().loss;
    };
    const double ahead = sum_after(0.01F);
    EXPECT_NEAR(gradient[i], (ahead - sum_after(-0.02F)) / 0.02, 1e-3) << i;
    sum_after(0.01F);
  }
}

}  // namespace
}  // namespace senone
