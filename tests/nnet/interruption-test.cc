// Steps that are skipped, state that is restored, and steps that are shared.

#include <gmock/gmock.h>

#include <cmath>
#include <deque>

#include "cudamatrix/ops/elementwise.h"
#include "nnet/trainer.h"
#include "tests/nnet/problems.h"
#include "tests/nnet/test-model.h"
#include "tests/support/device-test.h"

namespace senone {
namespace {

SENONE_DEVICE_SUITE(InterruptionTest, ElementType::kFloat, ElementType::kBf16);

Problem NormalisedLayers() {
  return {R"({type="tdnn", dim=12, width=3, activation="tanh", batch_norm=true},
             {type="tdnnf", bottleneck=5, dropout=0.1}, {type="affine"})",
          5,
          3,
          {11, 14}};
}

std::vector<OptimizerOptions> EveryRule() {
  using enum OptimizerOptions::Kind;
  std::vector<OptimizerOptions> all;
  for (const auto kind : {kSgd, kAdamW, kNaturalGradient}) {
    for (const float clip : {0.0F, 1.0F})
      all.push_back({.kind = kind, .schedule = {0.01F, 3, 30, 0.1F}, .weight_decay = 0.1F, .max_gradient_norm = clip});
  }
  return all;
}

NamedValues NumbersOf(Trainer& trainer) {
  NamedValues numbers;
  for (const auto& [name, view] : trainer.State().numbers) numbers[name] = CopyToHost(view);
  return numbers;
}

/// Its gradient is sound.
class SpoiltLoss final : public Loss {
 public:
  explicit SpoiltLoss(Device& device) : addend_(device, 1) {}

  void SetAddend(float value) { CopyFromHost({&value, 1}, addend_); }
  int64_t TargetSize(const LossShape& shape) const override { return sound().TargetSize(shape); }
  int64_t ScratchSize(const LossShape& shape) const override { return sound().ScratchSize(shape); }
  void EncodeTargets(const LossShape& shape, std::span<const Labels> labels, std::span<const RowSpan> rows,
                     int32_t* targets) const override {
    sound().EncodeTargets(shape, labels, rows, targets);
  }
  void Compute(const LossPass& pass) const override {
    sound().Compute(pass);
    AddToTotals(pass, addend_.data(), 1);
  }

 private:
  const Loss& sound() const { return sound_; }

  CrossEntropy sound_;
  CuVector<float> addend_;
};

TEST_P(InterruptionTest, AStepThatIsNotFiniteChangesNothingAndTrainingGoesOn) {
  for (const OptimizerOptions& options : EveryRule()) {
    TestModel model(NormalisedLayers(), device(), type());
    SpoiltLoss loss(device());
    Trainer trainer(model.network, model.parameters, loss, options);
    for (int step = 0; step < 6; ++step) model.Update(trainer, {model.examples});
    Examples bad = model.examples;
    bad[0].features[7] = std::nanf("");
    // The first of these brings natural gradient's factors up to date with the last good step.
    const NamedValues weights = model.Weights();
    const StepTotals totals = trainer.Totals();
    model.Update(trainer, {bad});
    const NamedValues numbers = NumbersOf(trainer);
    loss.SetAddend(kInfinity);
    for (int step = 0; step < 4; ++step) model.Update(trainer, {model.examples});
    loss.SetAddend(0);
    model.Update(trainer, {model.examples, bad});
    EXPECT_EQ(model.Weights(), weights);
    EXPECT_EQ(NumbersOf(trainer), numbers);
    EXPECT_EQ(trainer.Totals().loss, totals.loss);
    EXPECT_EQ(trainer.Totals().skipped_in_a_row, 6);

    model.Update(trainer, {model.examples});
    EXPECT_EQ(trainer.Totals().skipped, 6);
    EXPECT_EQ(trainer.Totals().skipped_in_a_row, 0);
    for (const auto& [name, values] : model.Weights())
      EXPECT_THAT(Distance(values, weights.at(name)), testing::AllOf(testing::Gt(0), testing::Lt(10))) << name;
  }
}

TEST_P(InterruptionTest, ANewTrainerGoesOnFromTheStateWithTheSameBits) {
  for (OptimizerOptions options : EveryRule()) {
    options.averaged_steps = 20;
    const auto train = [&](int steps_of_each) {
      std::map<std::string, std::vector<char>> saved;
      NamedValues weights;
      for (int step = 0; step < 30;) {
        TestModel model(NormalisedLayers(), device(), type());
        Trainer trainer(model.network, model.parameters, *model.loss, options);
        for (const auto& [name, view] : trainer.State().AsBytes()) {
          if (step > 0) CopyFromHost(saved.at(name), view);
        }
        trainer.Resume();
        for (const int end = step + steps_of_each; step < end; ++step) {
          Examples examples = model.RandomExamples({11, 14}, step);
          if (step % 9 == 2) examples[0].features[0] = std::nanf("");
          model.Update(trainer, std::vector(1 + step % 2, examples));
        }
        for (const auto& [name, view] : trainer.State().AsBytes()) saved[name] = CopyToHost(view);
        trainer.UseAverage();
        weights = model.Weights();
      }
      return weights;
    };
    EXPECT_EQ(train(3), train(30));
  }
}

/// As if a second rank had the same batches, and its values were these as they are when the sum starts.
class Twin final : public Collective {
 public:
  void StartSum(TensorView x) override {
    if (x.type() != ElementType::kFloat) return;
    CuMatrix<float>& other = others_.emplace_back(*x.device(), x.rows(), x.cols());
    Copy(x.As<float>(), other);
    started_.emplace_back(x, other);
  }
  void AwaitSums() override {
    most_at_once = std::max(most_at_once, started_.size());
    for (const auto& [x, other] : std::exchange(started_, {})) AddScaled(2, other, 0, x);
  }

  size_t most_at_once = 0;

 private:
  std::deque<CuMatrix<float>> others_;
  std::vector<std::pair<TensorView, MatrixView<float>>> started_;
};

TEST_P(InterruptionTest, EachBucketIsSentOnceAndOnlyWhenItIsComplete) {
  const auto train = [&](const Problem& problem, bool overlap, Collective* collective) {
    TestModel model(problem, device(), type());
    Optimizer optimizer(model.parameters, {.max_gradient_norm = 1});
    Trainer trainer(model.network, model.parameters, *model.loss, {.training = true, .overlap = overlap},
                    {[&](const Engine&) { optimizer.Update(); }});
    if (collective != nullptr) trainer.Join(*collective, /*is_last_rank=*/true, /*bucket_values=*/1);
    for (int step = 0; step < 3; ++step) {
      trainer.BeginStep({.weight = 0.5F});
      model.Update(trainer, {model.examples});
    }
    return model.Weights();
  };
  for (const std::vector<Problem>& problems : {SmallProblems(), RandomProblems()}) {
    for (const Problem& problem : problems) {
      for (const bool overlap : {false, true}) {
        Twin twin;
        EXPECT_EQ(train(problem, overlap, &twin), train(problem, overlap, nullptr)) << Describe(problem);
      }
    }
  }
  Twin twin;
  train(NormalisedLayers(), /*overlap=*/true, &twin);
  EXPECT_GT(twin.most_at_once, 6);
}

}  // namespace
}  // namespace senone
