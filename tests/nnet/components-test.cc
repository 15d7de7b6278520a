// Known answers and hard inputs for single components.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "nnet/optimizers/optimizer.h"
#include "tests/nnet/test-model.h"
#include "tests/support/device-test.h"

namespace senone {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

SENONE_DEVICE_SUITE(ComponentTest);

Values InferFrom(const std::string& layers, int64_t dim, const Values& features, Device& device) {
  TestModel model({layers, dim, dim}, device);
  model.examples = {{features, {}}};
  return model.Infer();
}

TEST_P(ComponentTest, TimeDelayReadsTheFramesThatItsContextNames) {
  // With these weights, an output's decimal digits are the frames that it read.
  const auto digits = [&](const std::string& keys) {
    TestModel model({R"({type="tdnn", width=3, bias=false, )" + keys + "}", 1, 1}, device());
    model.parameters.Set(0, Values{100, 10, 1});
    model.examples = {{{1, 2, 3, 4, 5}, {}}, {{6, 7, 8, 9, 1, 2}, {}}};
    return model.Infer();
  };
  EXPECT_THAT(digits("left=1"), ElementsAre(12, 123, 234, 345, 450, 67, 678, 789, 891, 912, 120));
  EXPECT_THAT(digits("left=2"), ElementsAre(1, 12, 123, 234, 345, 6, 67, 678, 789, 891, 912));
  EXPECT_THAT(digits("subsample=2"), ElementsAre(12, 234, 450, 67, 789, 912));
  EXPECT_THAT(digits(R"(dilation=2, padding="none")"), ElementsAre(135, 681, 792));
  EXPECT_THAT(digits(R"(subsample=2, padding="none")"), ElementsAre(123, 345, 678, 891));
}

TEST_P(ComponentTest, SoftmaxCopesWithLargeScores) {
  const Values scores{1000, 1000, -1000, -5000, -5000, -5000};
  EXPECT_THAT(InferFrom(R"({type="softmax"})", 3, scores, device()),
              Pointwise(FloatNear(1e-5F), Values{0.5F, 0.5F, 0, 1.0F / 3, 1.0F / 3, 1.0F / 3}));
  const float half = std::log(0.5F);
  const float third = std::log(1.0F / 3);
  EXPECT_THAT(InferFrom(R"({type="log-softmax"})", 3, scores, device()),
              Pointwise(FloatNear(3e-4F), Values{half, half, half - 2000, third, third, third}));
}

TEST_P(ComponentTest, PoolingGivesMeansThenDeviations) {
  EXPECT_THAT(InferFrom(R"({type="statistics-pooling"})", 2, {1, 10000, 5, 10001}, device()),
              Pointwise(FloatNear(1e-5F), Values{3, 10000.5F, 2, 0.5F}));
}

TEST_P(ComponentTest, PoolingOfOneFrameOrEqualFramesHasNoDeviationAndAFiniteGradient) {
  TestModel model({R"({type="statistics-pooling"})", 1}, device());
  model.examples = {{{0.7F}, {0}}, {Values(4, 0.7F), {0}}};
  EXPECT_THAT(model.Infer(), Pointwise(FloatNear(2e-5F), Values{0.7F, 0, 0.7F, 0}));
  const float slope = (1 / (1 + std::exp(-0.7F)) - 1) / 2;
  EXPECT_THAT(model.Differentiate().gradients.at("input"),
              Pointwise(FloatNear(1e-5F), Values{slope, slope / 4, slope / 4, slope / 4, slope / 4}));
}

TEST_P(ComponentTest, EveryPoolingHasFiniteResultsForOneFrameEqualFramesAndZeros) {
  for (const char* pooling : {R"("mean-pooling")", R"("statistics-pooling")", R"("attentive-pooling", bottleneck=4)"}) {
    for (const ElementType precision : {ElementType::kFloat, ElementType::kBf16}) {
      for (const Values& features : {Values{0.3F, -2}, Values(600, 0.7F), Values(10)}) {
        TestModel model({std::string("{type=") + pooling + R"(}, {type="cosine"})", 2, 3, {}, false, {{}}}, device(),
                        precision);
        model.examples = {{features, {1}}};
        EXPECT_LT(Norm(model.Infer()), 2) << pooling;
        for (const auto& [name, gradient] : model.Differentiate().gradients) {
          EXPECT_TRUE(std::isfinite(Norm(gradient))) << pooling << " " << name;
        }
      }
    }
  }
}

TEST_P(ComponentTest, AttentionCopesWithScoresThatAreThousandsApart) {
  // The scores are 5,000 times the input's tanh, so the highest frames get all the weight.
  TestModel model({R"({type="attentive-pooling", bottleneck=1})", 1, 2}, device());
  const NamedValues weights{{"layer1.reduce.weight", {1}}, {"layer1.variance", {1}}, {"layer1.expand.weight", {5000}}};
  for (size_t i = 0; i < model.parameters.specs().size(); ++i) {
    const ParameterSpec& spec = model.parameters.specs()[i];
    model.parameters.Set(i, weights.contains(spec.name) ? weights.at(spec.name) : Values(spec.cols));
  }
  Values frames(40000, 0.25F);
  frames[777] = 20;
  frames[31000] = 30;
  model.examples = {{frames, {}}};
  EXPECT_THAT(model.Infer(), Pointwise(FloatNear(1e-3F), Values{25, 5}));
}

TEST_P(ComponentTest, TheAngularMarginRisesOverItsWarmUp) {
  TestModel model({R"({type="length-norm"})", 2, 2, {}, false, {{.scale = 3, .margin = 0.6F, .warmup_steps = 2}}},
                  device());
  model.examples = {{{std::cos(1.0F), std::sin(1.0F)}, {0}}};
  Optimizer clock_keeper(model.parameters, {});
  for (const double margin : {0.2, 0.4, 0.6, 0.6}) {
    EXPECT_NEAR(model.Differentiate().loss, std::log1p(std::exp(3 * (std::sin(1) - std::cos(1 + margin)))), 1e-4);
    clock_keeper.Update();
  }
}

TEST_P(ComponentTest, BatchNormIsExactWhenTheMeanDwarfsTheSpread) {
  TestModel model({R"({type="batch-norm"})", 2, 2, {3000, 1001}}, device());
  for (Example& example : model.examples) {
    // Multiples of 1/256, which keep all their bits when 10000 is added.
    for (float& value : example.features) value = std::round(256 * value) / 256;
  }
  const Derivatives centred = model.Differentiate();
  const Values variance = model.Weights().at("layer1.variance");
  EXPECT_THAT(variance, Each(FloatNear(1.0F / 3, 0.02F)));

  for (Example& example : model.examples) {
    for (float& value : example.features) value += 10000;
  }
  const Derivatives shifted = model.Differentiate();
  EXPECT_THAT(model.Weights().at("layer1.mean"), Each(FloatNear(10000, 0.05F)));
  EXPECT_THAT(model.Weights().at("layer1.variance"), Pointwise(FloatNear(1e-5F), variance));
  EXPECT_NEAR(shifted.loss, centred.loss, 1e-3);
  EXPECT_LT(Distance(shifted.gradients.at("input"), centred.gradients.at("input")),
            5e-3 * Norm(centred.gradients.at("input")));
}

TEST_P(ComponentTest, BatchNormInfersWithTheAverageOfItsFiniteBatches) {
  TestModel model({R"({type="batch-norm"})", 1}, device());
  Optimizer clock_keeper(model.parameters, {});
  for (const Values& features : {Values{0, 2}, Values{2, 8}, Values{1, kInfinity}}) {
    model.examples = {{features, {0, 0}}};
    model.Differentiate();
    clock_keeper.Update();
  }
  model.examples = {{{3, 13}, {}}};
  EXPECT_THAT(model.Infer(), Pointwise(FloatNear(1e-5F), Values{0, 10 / std::sqrt(5.001F)}));
}

TEST_P(ComponentTest, DropoutDropsItsShareAnewInEachStepAndLayer) {
  const auto masks_of_two_steps = [&](const char* layers) {
    TestModel model({layers, 40, 40, {500}}, device());
    Optimizer clock_keeper(model.parameters, {});
    std::vector<Values> gradients;
    for (int step = 0; step < 2; ++step) {
      gradients.push_back(model.Differentiate().gradients.at("input"));
      clock_keeper.Update();
    }
    return gradients;
  };
  const auto dropped_in_both = [](const Values& a, const Values& b) {
    double count = 0;
    for (size_t i = 0; i < a.size(); ++i) count += a[i] == 0 && b[i] == 0 ? 1 : 0;
    return count / static_cast<double>(a.size());
  };
  const auto one = masks_of_two_steps(R"({type="dropout", rate=0.3})");
  EXPECT_NEAR(dropped_in_both(one[0], one[0]), 0.3, 0.015);
  EXPECT_NEAR(dropped_in_both(one[0], one[1]), 0.3 * 0.3, 0.015);
  const auto two = masks_of_two_steps(R"({type="dropout", rate=0.3, repeat=2})");
  EXPECT_NEAR(dropped_in_both(two[0], two[0]), 1 - 0.7 * 0.7, 0.015);
}

TEST_P(ComponentTest, DropoutKeepsTheMeanInTrainingAndDoesNothingOutsideIt) {
  TestModel model({R"({type="dropout", rate=0.3}, {type="batch-norm"})", 2, 2, {20000}}, device());
  std::ranges::fill(model.examples[0].features, 1);
  model.Differentiate();
  EXPECT_THAT(model.Weights().at("layer2.mean"), Each(FloatNear(1, 0.02F)));
  EXPECT_THAT(InferFrom(R"({type="dropout", rate=0.9})", 2, {1, 2, 3, 4}, device()), ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace senone
