// The tools for nnet1 models, by themselves and beside Kaldi's.

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <sstream>

#include "src/io/text.h"
#include "tests/bin/program-runner.h"
#include "tests/src/nnet1/prototypes.h"
#include "tests/support/device-test.h"
#include "tests/support/external-files.h"

namespace senone {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// Texts agree if their words do, and their numbers within `tolerance`, which is relative for those above 1.
testing::AssertionResult TextsAgree(const std::string& ours, const std::string& theirs, double tolerance) {
  const auto words = [](std::string text) {
    std::erase(text, ',');
    std::istringstream in(text);
    return std::vector<std::string>(std::istream_iterator<std::string>(in), {});
  };
  const std::vector<std::string> a = words(ours);
  const std::vector<std::string> b = words(theirs);
  if (a.empty() || a.size() != b.size()) return testing::AssertionFailure() << a.size() << " words, not " << b.size();
  for (size_t i = 0; i < a.size(); ++i) {
    const std::optional<double> x = ParseNumber<double>(a[i]);
    const std::optional<double> y = ParseNumber<double>(b[i]);
    if (a[i] == b[i] || (x && y && std::abs(*x - *y) <= tolerance * std::max(1.0, std::abs(*y)))) continue;
    return testing::AssertionFailure() << "word " << i << " is " << a[i] << ", not " << b[i];
  }
  return testing::AssertionSuccess();
}

class Nnet1Tools : protected ProgramRunner {
 protected:
  /// Standard output, of a command that must succeed.
  std::string Ours(const std::string& command) const {
    const Outcome outcome = Senone(command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
    return outcome.out;
  }

  std::string Kaldis(const std::string& command) const {
    return ReadCommandOutput(fmt::format("cd '{}' && \"$KALDI_BIN\"/{} 2>err", dir_.Path().string(), command));
  }

  void ExpectFailure(const std::string& command, const testing::Matcher<std::string>& message) const {
    const Outcome outcome = Senone(command);
    EXPECT_EQ(outcome.status, 255) << command;
    EXPECT_THAT(outcome.err, message);
  }

  /// The text archive "feats", with values from `least` to 1.
  void WriteFeatures(const std::vector<int>& lengths, float least = -1) const {
    std::mt19937 random(1);
    std::string text;
    for (size_t i = 0; i < lengths.size(); ++i) {
      text += fmt::format("utt{} [", i);
      for (int cell = 0; cell < lengths[i] * kPrototypeInputDim; ++cell) {
        const float value = least + (1 - least) * static_cast<float>(random()) * 0x1p-32F;
        text += fmt::format("{}{:.4f}", cell % kPrototypeInputDim == 0 ? "\n" : " ", value);
      }
      text += " ]\n";
    }
    dir_.Write("feats", text);
  }

  void Initialize(const std::string& name, const std::string& lines) const {
    dir_.Write("proto", lines);
    Ours("nnet-initialize proto " + name);
  }
};

class Nnet1ToolTest : public testing::Test, protected Nnet1Tools {};

class Nnet1DeviceToolTest : public DeviceTest, protected Nnet1Tools {
 protected:
  const char* UseGpu() const { return device().properties().is_gpu ? "yes" : "no"; }
};
INSTANTIATE_TEST_SUITE_P(, Nnet1DeviceToolTest, testing::ValuesIn(OnBothDevices()), testing::PrintToStringParamName());

class Nnet1OracleTest : public Nnet1DeviceToolTest {
 protected:
  void SetUp() override {
    if (!FindKaldiProgram("nnet-forward")) GTEST_SKIP() << "KALDI_BIN does not hold Kaldi's programs";
    DeviceTest::SetUp();
  }

  /// `tool` is run with the options for the test's device in front of `arguments`.
  std::string OursOnDevice(const std::string& tool, const std::string& arguments) const {
    return Ours(fmt::format("{} --use-gpu={} --precision=float32 {}", tool, UseGpu(), arguments));
  }

  testing::AssertionResult ForwardAgrees(const std::string& arguments) const {
    const std::string all = arguments + " ark:feats ark,t:-";
    return TextsAgree(OursOnDevice("nnet-forward", all), Kaldis("nnet-forward " + all), 1e-4) << " for " << arguments;
  }
};
INSTANTIATE_TEST_SUITE_P(, Nnet1OracleTest, testing::ValuesIn(OnBothDevices()), testing::PrintToStringParamName());

class Nnet1FileOracleTest : public Nnet1OracleTest {};
INSTANTIATE_TEST_SUITE_P(, Nnet1FileOracleTest, testing::Values(OnBothDevices().front()),
                         testing::PrintToStringParamName());

TEST_P(Nnet1FileOracleTest, EveryComponentIsInitialisedWrittenAndReadAsKaldisIs) {
  for (const std::string& prototype : WriteEveryPrototype(dir_)) {
    SCOPED_TRACE(prototype);
    const std::string binary = Kaldis("nnet-initialize --seed=5 " + prototype + " -");
    Ours("nnet-initialize --seed=5 " + prototype + " ours");
    EXPECT_TRUE(Contents("ours") == binary);
    Ours("nnet-copy --binary=false ours text");
    EXPECT_TRUE(Kaldis("nnet-copy text -") == binary);
    dir_.Write("theirs", Kaldis("nnet-copy --binary=false ours -"));
    EXPECT_TRUE(TextsAgree(Ours("nnet-copy --binary=false - - <theirs"), Contents("text"), 1e-6));
    EXPECT_EQ(std::ranges::count(Contents("text"), '\n'), std::ranges::count(Contents("theirs"), '\n'));
  }
}

TEST_P(Nnet1FileOracleTest, TheSmallToolsGiveWhatKaldisGive) {
  WriteEveryPrototype(dir_);
  for (const char* name : {"dnn", "parallel", "blstm", "cnn"}) Ours(fmt::format("nnet-initialize {0}.proto {0}", name));
  Initialize("rbm", Line("Rbm", 5, 3, "<VisibleType> gauss <HiddenType> bern <HiddenBiasRange> 1"));
  dir_.Write("cmvn", "[ 2 -8 4 10\n 7 100 1.7 0 ]");
  Ours("cmvn-to-nnet cmvn norm");
  dir_.Write("rbm.proto", Line("Rbm", 3, 2, "<VisibleType> bern <HiddenType> bern <VisibleBiasCmvnFilename> norm"));
  dir_.Write("read.proto", Line("LinearTransform", 4, 2, "<ReadMatrix> cmvn"));
  dir_.Write("nest.proto", Line("ParallelComponent", 27, 8, "<NestedNnetFilename> dnn norm </NestedNnetFilename>"));
  for (const char* command : {"nnet-copy --remove-first-components=1 --remove-last-layers=2 --dropout-rate=0.4 dnn",
                              "nnet-copy --remove-last-components=7 dnn", "nnet-concat dnn 'cat rbm |' norm",
                              "nnet-set-learnrate --components=1:3 --coef=0.5 --bias-coef=0.1 dnn",
                              "nnet-set-learnrate --weight-coef=0 parallel",
                              "cmvn-to-nnet --std-dev=2 --var-floor=0.1 --learn-rate-coef=0.5 cmvn",
                              "transf-to-nnet cmvn", "rbm-convert-to-nnet rbm", "nnet-initialize rbm.proto",
                              "nnet-initialize read.proto", "nnet-initialize nest.proto"}) {
    Ours(command + std::string(" ours"));
    Kaldis(command + std::string(" theirs"));
    EXPECT_TRUE(TextsAgree(Kaldis("nnet-copy --binary=false ours -"), Ours("nnet-copy --binary=false theirs -"), 1e-5))
        << command;
  }
  for (const std::string name : {"dnn", "parallel", "blstm", "cnn"})
    EXPECT_TRUE(TextsAgree(Ours("nnet-info " + name), Kaldis("nnet-info " + name), 1e-4)) << name;
}

TEST_P(Nnet1OracleTest, EveryComponentGivesKaldisOutputs) {
  WriteFeatures({30, 1, 7, 2});
  for (const std::string& prototype : WriteEveryPrototype(dir_)) {
    Ours("nnet-initialize " + prototype + " model");
    EXPECT_TRUE(ForwardAgrees("model")) << " from " << prototype;
  }
}

TEST_P(Nnet1OracleTest, TransformsAndPriorsGiveKaldisScoresOverSeveralBatches) {
  WriteFeatures({900, 1200, 40, 3});
  WriteEveryPrototype(dir_);
  Ours("nnet-initialize front.proto front");
  Initialize("model", Affine(8, 1100) + Line("Sigmoid", 1100, 1100) + Affine(1100, 4) + Line("Softmax", 4, 4));
  dir_.Write("counts", "[ 10 0 300 55.5 ]");
  for (const std::string options : {"--no-softmax --prior-scale=0.7", "--apply-log --prior-floor=0.1"})
    EXPECT_TRUE(ForwardAgrees(options + " --feature-transform=front --class-frame-counts=counts model"));
}

TEST_P(Nnet1OracleTest, AnRbmLearnsKaldisWeightsAndLogsItsLoss) {
  // Kaldi always shuffles, and differently in each run, so each buffer gets one utterance of equal frames.
  std::string features;
  for (int utterance = 0; utterance < 8; ++utterance) {
    std::string frame = "\n";
    for (int col = 0; col < 6; ++col) frame += fmt::format("{:.3f} ", 0.5 + 0.5 * std::sin(utterance * 7 + col * col));
    features += fmt::format("utt{} [", utterance);
    for (int row = 0; row < 20; ++row) features += frame;
    features += "]\n";
  }
  dir_.Write("feats", features);
  Initialize("splice", Line("Splice", 6, 12, "<ReadVector> [ 0 1 ]"));
  const auto loss = [&] {
    const std::string log = Contents("err");
    return log.substr(std::min(log.find("AvgLoss:"), log.size()));
  };
  // The last one's weights are so large that they have to be scaled down.
  for (const auto& [tags, options] : std::vector<std::pair<std::string, std::string>>{
           {"<VisibleType> bern <HiddenType> bern", "--num-iters=2 --loss-report-frames=100"},
           {"<VisibleType> gauss <HiddenType> gauss", "--learn-rate=0.02 --with-bug=false --l2-penalty=0.1"},
           {"<VisibleType> gauss <HiddenType> bern <ParamStddev> 1", "--learn-rate=0.1 --randomizer-seed=3"}}) {
    Initialize("rbm", Line("Rbm", 12, 9, tags));
    const std::string arguments = options +
                                  " --minibatch-size=10 --randomizer-size=15 --momentum-step-period=30 "
                                  "--momentum-steps=3 --feature-transform=splice rbm ark:feats -";
    const std::string theirs = Kaldis("rbm-train-cd1-frmshuff " + arguments);
    const std::string their_loss = loss();
    EXPECT_TRUE(TextsAgree(OursOnDevice("rbm-train-cd1-frmshuff", arguments), theirs, 1e-4)) << tags;
    EXPECT_TRUE(TextsAgree(loss(), their_loss, 1e-4)) << loss() << their_loss;
  }
  EXPECT_THAT(Contents("err"), HasSubstr("scaled down"));
}

TEST_P(Nnet1DeviceToolTest, AnRbmUsesEveryFrameAndLearnsInEitherPrecisionAndRepeats) {
  WriteFeatures({130, 45, 300}, /*least=*/0);
  Initialize("rbm", Line("Rbm", 24, 33, "<VisibleType> bern <HiddenType> bern <VisibleBiasMean> 2"));
  for (const char* precision : {"float32", "bf16"}) {
    const std::string command = fmt::format(
        "rbm-train-cd1-frmshuff --use-gpu={} --precision={} --num-iters=20 --max-frames=200 --loss-report-frames=1000 "
        "rbm ark:feats -",
        UseGpu(), precision);
    const Outcome outcome = Senone(command);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("40 files, skipped 20 files"), HasSubstr("frames 3500]")));
    // Uniform features have a variance of 1/12, so their mean alone gives a loss of 1. The start's is near 2.7.
    const std::string last_stretch = outcome.err.substr(outcome.err.rfind("h]: ") + 4);
    EXPECT_NEAR(std::stod(last_stretch), 1, 0.15) << outcome.err;
    EXPECT_TRUE(Ours(command) == outcome.out);
  }
}

TEST_F(Nnet1ToolTest, AnRbmThatCannotBeTrainedLeavesNoFile) {
  WriteFeatures({300});
  Initialize("rbm", Line("Rbm", 24, 3, "<VisibleType> gauss <HiddenType> gauss"));
  const std::string tool = "rbm-train-cd1-frmshuff --use-gpu=no ";
  ExpectFailure(tool + "--learn-rate=1e30 rbm ark:feats made", HasSubstr("lower --learn-rate"));
  ExpectFailure(tool + "--max-frames=10 rbm ark:feats made", HasSubstr("no frames"));
  ExpectFailure(tool + "--momentum-step-period=0 rbm ark:feats made", HasSubstr("must be positive"));
  EXPECT_FALSE(Exists("made"));
}

TEST_F(Nnet1ToolTest, ForwardNamesTheKeyOfBadFeaturesOrOutputsAndKeepsTheEarlierTable) {
  dir_.Write("model", "<Rescale> 2 2 [ 1e30 1 ]");
  dir_.Write("table", "earlier");
  const auto forward = [&](const std::string& entry) {
    dir_.Write("feats", "good [ 1 2 ]\n" + entry);
    return "nnet-forward model ark:feats ark:table";
  };
  ExpectFailure(forward("bad [ 1 2; 3 nan ]"), AllOf(HasSubstr("'bad'"), HasSubstr("frame 1")));
  ExpectFailure(forward("huge [ 1e30 2 ]"), AllOf(HasSubstr("'huge'"), HasSubstr("not finite")));
  ExpectFailure(forward("wide [ 1 2 3 ]"), AllOf(HasSubstr("'wide'"), HasSubstr("3 columns"), HasSubstr("takes 2")));
  ExpectFailure(forward("cut [ 1 2"), HasSubstr("cut"));
  ExpectFailure("nnet-forward model ark:/dev/null ark:table", HasSubstr("no features"));
  EXPECT_EQ(Contents("table"), "earlier");

  EXPECT_EQ(Senone(forward("empty [ ]")).status, 0);
  EXPECT_THAT(Ours("nnet-forward model ark:feats ark,t:-"), HasSubstr("empty  [ ]"));
  ExpectFailure("nnet-forward model ark:feats ark:/dev/full", HasSubstr("No space left"));
  ExpectFailure("nnet-forward model ark:feats 'ark:| exit 3'", HasSubstr("exit 3"));
  dir_.Write("counts", "[ 1 2 3 ]");
  ExpectFailure("nnet-forward --class-frame-counts=counts model ark:feats ark:table", HasSubstr("3 classes"));
}

TEST_F(Nnet1ToolTest, ForwardGivesResultsWhileItsSourceIsStillOpen) {
  dir_.Write("model", "<Tanh> 1 1");
  // The source ends only once the first result has come out at the other end.
  Ours(
      "nnet-forward model 'ark:mkfifo gate; echo \"a [ 0 ]\"; cat gate |' "
      "'ark,t:| head -n 2 >first; echo \"b [ 0 ]\" >gate; cat >second'");
  EXPECT_EQ(Contents("first"), "a  [\n  0 ]\n");
  EXPECT_EQ(Contents("second"), "b  [\n  0 ]\n");
}

// Kaldi's program gives an empty model here.
TEST_F(Nnet1ToolTest, CopyTakesOutANestedModel) {
  dir_.Write("model",
             "<Tanh> 3 3 <ParallelComponent> 3 3 <NestedNnetCount> 2 <NestedNnet> 1 <Tanh> 1 1 </Nnet> "
             "<NestedNnet> 2 <Sigmoid> 2 2 </Nnet> </ParallelComponent>");
  const auto nested = [&](const std::string& path) {
    return Ours("nnet-copy --binary=false --from-parallel-component=" + path + " model -");
  };
  EXPECT_EQ(nested("2"), "<Nnet> \n<Sigmoid> 2 2 \n<!EndOfComponent> \n</Nnet> \n");
  EXPECT_EQ(nested("2:1"), "<Nnet> \n<Tanh> 1 1 \n<!EndOfComponent> \n</Nnet> \n");
}

TEST_F(Nnet1ToolTest, EditsThatDoNotFitAreRefused) {
  dir_.Write("two", "<Tanh> 2 2");
  dir_.Write("three", "<Tanh> 3 3");
  ExpectFailure("nnet-concat two three made", AllOf(HasSubstr("three: "), HasSubstr("is 3"), HasSubstr("is 2")));
  ExpectFailure("nnet-copy --remove-last-components=2 two made", HasSubstr("last 2 of 1"));
  ExpectFailure("nnet-copy --from-parallel-component=1 two made", HasSubstr("no <ParallelComponent>"));
  ExpectFailure("nnet-set-learnrate --components=2 two made", HasSubstr("no component 2"));
  ExpectFailure("rbm-convert-to-nnet two made", HasSubstr("<Tanh>, not <Rbm>"));
  ExpectFailure("nnet-copy 'cat two; exit 4 |' made", HasSubstr("exit 4"));
  EXPECT_FALSE(Exists("made"));
}

TEST_F(Nnet1ToolTest, SayWhetherThereIsAGpu) {
  EXPECT_EQ(Senone("cuda-gpu-available").status, Device::HasGpu() ? 0 : 1);
  EXPECT_EQ(Senone("cuda-gpu-available", "CUDA_VISIBLE_DEVICES=").status, 1);
}

}  // namespace
}  // namespace senone
