#include "src/nnet1/translation.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "nnet/losses/cross-entropy.h"
#include "src/nnet1/device-model.h"
#include "src/nnet1/edits.h"
#include "src/nnet1/prototype.h"
#include "tests/nnet/examples.h"
#include "tests/src/nnet1/prototypes.h"
#include "tests/support/device-test.h"

namespace senone {
namespace {

using enum ElementType;
using testing::ElementsAre;

SENONE_DEVICE_SUITE(Nnet1GradientTest);
SENONE_DEVICE_SUITE(Nnet1EngineTest, kFloat, kBf16);

Values Noise(size_t count, uint32_t seed) {
  std::mt19937 random(seed);
  Values values(count);
  for (float& value : values) value = std::round(static_cast<float>(random()) * 0x1p-24F) / 128 - 1;  // Exact in bf16.
  return values;
}

double Dot(const Values& a, const Values& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

Values Moved(Values values, const Values& direction, float step) {
  for (size_t i = 0; i < values.size(); ++i) values[i] += step * direction.at(i);
  return values;
}

/// A model with cross-entropy on its output, and utterances of which some are shorter than its context.
struct Trial {
  Trial(const Nnet1Model& model, Device& device, ElementType precision, std::vector<int64_t> lengths = {11, 1, 3})
      : on_device(model, {}, device, precision), frames(std::move(lengths)) {
    features = Noise(std::reduce(frames.begin(), frames.end()) * model.InputDim(), 1);
  }

  Examples MakeExamples() const {
    const Network& network = on_device.network();
    Examples examples;
    auto next = features.begin();
    for (const int64_t length : frames) {
      Example& example = examples.emplace_back(Values(next, next + length * network.input().dim));
      next += length * network.input().dim;
      for (int32_t t = 0; t < length; ++t) example.labels.push_back(t % network.output().dim);
    }
    return examples;
  }

  Values Outputs() {
    Engine engine(on_device.network(), on_device.parameters, nullptr);
    Batch batch(on_device.network(), nullptr, on_device.parameters.device());
    Run(engine, batch);
    return ReadOutputs(engine, batch, frames.size());
  }

  /// Also sets `gradients`: each parameter's, which is empty if it is not trained, and then the input's.
  double Loss() {
    Parameters& parameters = on_device.parameters;
    Engine engine(on_device.network(), parameters, &loss, {.training = true, .input_gradient = true});
    Batch batch(on_device.network(), &loss, parameters.device());
    Run(engine, batch);
    gradients.clear();
    for (size_t i = 0; i < parameters.specs().size(); ++i)
      gradients.push_back(parameters.specs()[i].trained ? CopyToHost(parameters[i].gradient) : Values());
    gradients.push_back(ReadInputGradient(engine, on_device.network(), MakeExamples()));
    return CopyToHost(engine.totals()).front().PerLabel();
  }

  /// With what gradient `index` belongs to moved along a direction.
  double LossAfterMove(size_t index, const Values& direction, float step) {
    const bool is_input = index == on_device.parameters.specs().size();
    const auto set = [&](const Values& values) {
      is_input ? void(features = values) : on_device.parameters.Set(index, values);
    };
    const Values before = is_input ? features : on_device.parameters.Get(index);
    set(Moved(before, direction, step));
    const double moved = Loss();
    set(before);
    return moved;
  }

  void Run(Engine& engine, Batch& batch) const {
    FillBatch(on_device.network(), MakeExamples(), batch);
    engine.Load(batch);
    engine.Run();
  }

  Nnet1OnDevice on_device;
  std::vector<int64_t> frames;
  Values features;
  CrossEntropy loss;
  std::vector<Values> gradients;
};

void ExpectClose(const Values& actual, const Values& expected, double share) {
  ASSERT_EQ(actual.size(), expected.size());
  const Values difference = Moved(actual, expected, -1);
  EXPECT_LE(std::sqrt(Dot(difference, difference)), share * std::sqrt(Dot(expected, expected)));
}

TEST_P(Nnet1GradientTest, EveryComponentAgreesWithFiniteDifferences) {
  const TempDir dir;
  for (const std::string& prototype : WriteEveryPrototype(dir)) {
    Nnet1Model model = InitializeNnet1(prototype, 1);
    model.layers[0].cell_clip = 0;  // Kaldi's gradient takes no notice of it.
    Trial trial(model, device(), kFloat);
    trial.features = Moved(trial.features, Noise(trial.features.size(), 2), 0.003F);  // Parts the ties of a pool.
    trial.Loss();
    const std::vector<Values> gradients = trial.gradients;
    ASSERT_GT(Dot(gradients.back(), gradients.back()), 1e-9) << prototype;
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (gradients[i].empty()) continue;
      const Values direction = Noise(gradients[i].size(), 10 + i);
      const double tolerance = 0.01 * std::sqrt(Dot(gradients[i], gradients[i])) + 2e-5;
      // Long steps cross kinks and short ones drown in rounding, so it is enough that one length agrees.
      double error = kInfinity;
      for (int exponent = -6; exponent >= -12 && !(error < tolerance); --exponent) {
        const float step = std::ldexp(1.0F, exponent);
        const double rise = trial.LossAfterMove(i, direction, step) - trial.LossAfterMove(i, direction, -step);
        error = std::min(error, std::abs(rise / (2 * step) - Dot(gradients[i], direction)));
      }
      EXPECT_LT(error, tolerance) << prototype << ", gradient " << i;
    }
  }
}

TEST_P(Nnet1EngineTest, AgreesWithFloatOnTheCpu) {
  const TempDir dir;
  for (const std::string& prototype : WriteEveryPrototype(dir)) {
    SCOPED_TRACE(prototype);
    const Nnet1Model model = InitializeNnet1(prototype, 1);
    Trial reference(model, Device::Cpu(), kFloat, {90, 1, 40});
    Trial trial(model, device(), type(), reference.frames);
    ExpectClose(trial.Outputs(), reference.Outputs(), type() == kBf16 ? 0.03 : 1e-4);
    EXPECT_NEAR(trial.Loss(), reference.Loss(), type() == kBf16 ? 0.02 : 1e-4);
    for (size_t i = 0; i < trial.gradients.size(); ++i)
      ExpectClose(trial.gradients[i], reference.gradients[i], type() == kBf16 ? 0.25 : 1e-3);
  }
}

TEST_P(Nnet1GradientTest, AConvolutionInChunksGivesWhatItsPartsGive) {
  const TempDir dir;
  const std::string line = Line("ConvolutionalComponent", 600, 453, "<PatchDim> 150 <PatchStep> 1 <PatchStride> 300");
  const Nnet1Model model = InitializeNnet1(dir.Write("proto", line).string(), 1);
  Trial whole(model, device(), kFloat, std::vector<int64_t>(8, 4));  // A CPU's chunk is 11 frames.
  whole.Loss();
  Values outputs;
  Values weight_gradient(whole.gradients[0].size());
  for (auto first = whole.features.begin(); first != whole.features.end(); first += int64_t{4} * 600) {
    Trial part(model, device(), kFloat, {4});
    part.features.assign(first, first + int64_t{4} * 600);
    std::ranges::copy(part.Outputs(), std::back_inserter(outputs));
    part.Loss();
    weight_gradient = Moved(weight_gradient, part.gradients[0], 1.0F / 8);
  }
  ExpectClose(whole.Outputs(), outputs, 1e-5);
  ExpectClose(whole.gradients[0], weight_gradient, 1e-4);
}

TEST(Nnet1TranslationTest, LeavesOutTheSoftmaxOfChosenRanges) {
  const TempDir dir;
  WriteEveryPrototype(dir);
  Nnet1Model model = InitializeNnet1((dir.Path() / "inner.proto").string(), 1);
  EXPECT_THAT(SoftmaxRanges(model), ElementsAre());
  RemoveLayers(0, 1, model);
  const std::vector<ColumnRange> ranges = SoftmaxRanges(model);
  ASSERT_THAT(ranges, ElementsAre(ColumnRange{0, 5}, ColumnRange{5, 3}, ColumnRange{8, 4}));

  Trial trial(model, Device::Cpu(), kFloat, {1});
  const Values probabilities = trial.Outputs();
  trial.on_device = Nnet1OnDevice(model, {.without_softmax = {ranges[0], ranges[2]}}, Device::Cpu(), kFloat);
  const Values scores = trial.Outputs();
  EXPECT_NEAR(scores[1] - scores[0], std::log(probabilities[1] / probabilities[0]), 1e-5);
  EXPECT_EQ(scores[6], probabilities[6]);
  EXPECT_NEAR(scores[11] - scores[8], std::log(probabilities[11] / probabilities[8]), 1e-5);
}

TEST(Nnet1TranslationTest, CopiesTrainedWeightsBackToWhereTheyCameFrom) {
  const TempDir dir;
  for (const std::string& prototype : WriteEveryPrototype(dir)) {
    Trial first(InitializeNnet1(prototype, 1), Device::Cpu(), kFloat);
    Nnet1Model other = InitializeNnet1(prototype, 2);
    first.on_device.translation.CopyToModel(first.on_device.parameters, other);
    EXPECT_EQ(Trial(other, Device::Cpu(), kFloat).Outputs(), first.Outputs()) << prototype;
    EXPECT_EQ(first.on_device.translation.rules().size(), first.on_device.parameters.specs().size());
  }
}

TEST(Nnet1TranslationTest, AFixedFrontEndHasNoBackwardPass) {
  const TempDir dir;
  WriteEveryPrototype(dir);
  const Nnet1Translation translation(InitializeNnet1((dir.Path() / "front.proto").string(), 1));
  const Plan plan = MakePlan(translation.network(), {.training = true, .has_loss = true});
  EXPECT_EQ(plan.nodes.at(plan.steps.back().node).layer, "component5");
}

TEST(Nnet1TranslationTest, AnEmptyModelIsTheIdentity) {
  Trial trial({{{.kind = Nnet1Kind::kTanh, .input_dim = 3, .output_dim = 3}}}, Device::Cpu(), kFloat);
  trial.on_device = Nnet1OnDevice({}, {.identity_dim = 3}, Device::Cpu(), kFloat);
  EXPECT_EQ(trial.Outputs(), trial.features);
}

}  // namespace
}  // namespace senone
