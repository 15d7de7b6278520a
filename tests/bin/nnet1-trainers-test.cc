// An epoch of each nnet1 trainer: on the CPU beside Kaldi's, and on a GPU beside our own on the CPU.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <random>
#include <sstream>

#include "src/nnet1/model-file.h"
#include "tests/bin/program-runner.h"
#include "tests/src/nnet1/prototypes.h"
#include "tests/support/device-test.h"
#include "tests/support/external-files.h"

namespace senone {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;

class TrainerFiles : protected ProgramRunner {
 protected:
  /// Text archives for utterances of these lengths: "feats" (6 wide), "weights", and for 7 classes "hard" and "soft"
  /// labels and "dense" targets. In "tasks" a frame has a label below 3, or targets for columns 3 to 6, or both.
  void WriteTables(const std::vector<int>& lengths) {
    std::map<std::string, std::string> tables;
    for (size_t i = 0; i < lengths.size(); ++i) {
      for (const char* name : {"feats", "weights"}) tables[name] += fmt::format("u{} [", i);
      for (const char* name : {"hard", "soft", "dense", "tasks"}) tables[name] += fmt::format("u{}", i);
      for (int frame = 0; frame < lengths[i]; ++frame) {
        const int label = static_cast<int>(random_() % 7);
        tables["feats"] += '\n';
        for (int col = 0; col < 6; ++col) tables["feats"] += fmt::format(" {:.3f}", Uniform() + (col == label ? 1 : 0));
        tables["weights"] += fmt::format(" {:.2f}", 1 + Uniform() / 2);
        tables["hard"] += fmt::format(" [ {} 1 ]", label);
        tables["soft"] += fmt::format(" [ {0} 0.5 {1} 0.25 {0} 0.75 ]", label, (label + 3) % 7);
        tables["dense"] += " [ " + DenseTargets(0) + "]";
        tables["tasks"] +=
            fmt::format(" [ {}{}]", label < 5 ? fmt::format("{} 1 ", label % 3) : "", label > 1 ? DenseTargets(3) : "");
      }
      for (auto& [name, text] : tables) text += name == "feats" || name == "weights" ? " ]\n" : "\n";
    }
    for (const auto& [name, text] : tables) dir_.Write(name, text);
  }

  void Initialize(const std::string& name, const std::string& lines) const {
    dir_.Write("proto", lines);
    ASSERT_THAT(Senone("nnet-initialize proto " + name), FieldsAre(0, "", testing::_));
  }

  static std::string Classifier(int inputs) { return Affine(inputs, 7) + Line("Softmax", 7, 7); }

  /// The fourth field of the last line that has "AvgLoss:", which is where Kaldi's scheduler looks.
  static double LoggedLoss(const std::string& log) {
    std::istringstream line(log.substr(log.rfind('\n', log.rfind("AvgLoss:")) + 1));
    std::string field;
    for (int i = 0; i < 4; ++i) line >> field;
    return std::stod(field);
  }

  double GreatestDifference(const std::string& a, const std::string& b) const {
    const auto weights = [&](const std::string& name) {
      std::vector<float> values;
      Nnet1Model model = ReadNnet1((dir_.Path() / name).string());
      if (first_layers_arrays_) model.layers[0].arrays.resize(*first_layers_arrays_);
      Flatten(model, values);
      return values;
    };
    const std::vector<float> first = weights(a);
    const std::vector<float> second = weights(b);
    double greatest = 0;
    for (size_t i = 0; i < first.size(); ++i) greatest = std::max<double>(greatest, std::abs(first[i] - second.at(i)));
    return greatest;
  }

  /// How many of them are compared, if not all.
  std::optional<size_t> first_layers_arrays_;

 private:
  static void Flatten(const Nnet1Model& model, std::vector<float>& values) {
    for (const Nnet1Layer& layer : model.layers) {
      for (const auto& array : layer.arrays) values.insert(values.end(), array.values.begin(), array.values.end());
      for (const Nnet1Model& branch : layer.branches) Flatten(branch, values);
    }
  }

  double Uniform() { return std::uniform_real_distribution(-1.0, 1.0)(random_); }
  std::string DenseTargets(int first) {
    std::string text;
    for (int col = first; col < 7; ++col) text += fmt::format("{} {:.3f} ", col, Uniform());
    return text;
  }

  std::mt19937 random_;
};

class Nnet1Epoch : public DeviceTest, protected TrainerFiles {
 protected:
  bool OnGpu() const { return device().properties().is_gpu; }

  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped() && !OnGpu() && !FindKaldiProgram("nnet-forward")) GTEST_SKIP() << "KALDI_BIN is not set";
  }

  /// `command` is a tool and its options.
  void ExpectSameEpoch(const std::string& command, const std::string& prototype, const std::string& targets = "hard") {
    SCOPED_TRACE(command + "\n" + prototype);
    Initialize("in", prototype);
    for (const bool training : {true, false}) {
      if (!training && OnGpu() && type() == ElementType::kFloat) continue;
      const auto with = [&](const std::string& options, const char* out) {
        return fmt::format("{} --randomize=false --cross-validate={} {} ark:feats ark:{} in {}", command, !training,
                           options, targets, training ? out : "");
      };
      const std::string reference = with("--use-gpu=no", "theirs");
      const std::string expected =
          OnGpu()
              ? Senone(reference).err
              : ReadCommandOutput(fmt::format("cd '{}' && \"$KALDI_BIN\"/{} 2>&1", dir_.Path().string(), reference));
      const Outcome ours =
          Senone(with(fmt::format("--use-gpu={} --precision={}", OnGpu() ? "yes" : "no", NameOf(type())), "ours"));
      ASSERT_EQ(ours.status, 0) << ours.err;
      const bool exact = type() == ElementType::kFloat;
      EXPECT_NEAR(LoggedLoss(ours.err), LoggedLoss(expected), (exact ? 1e-4 : 0.03) * LoggedLoss(expected));
      if (const size_t line = expected.find("FRAME_ACC"); exact && line != std::string::npos) {
        EXPECT_THAT(ours.err, HasSubstr(expected.substr(line, expected.find('.', line) + 2 - line).substr(0, 22)));
      }
      if (!training) continue;
      const double change = GreatestDifference("in", "theirs");
      EXPECT_GT(change, 0.02);
      EXPECT_LT(GreatestDifference("ours", "theirs"), exact ? 2e-5 : 0.1 * change);
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Nnet1Epoch,
                         testing::Values(TestTarget{"cpu", ElementType::kFloat},
                                         TestTarget{"cuda", ElementType::kFloat},
                                         TestTarget{"cuda", ElementType::kBf16}),
                         testing::PrintToStringParamName());

// Kaldi drops a short last minibatch, so the frames here fill theirs.
TEST_P(Nnet1Epoch, OfShuffledFramesFollowsEveryPartOfTheUpdate) {
  WriteTables({50, 3, 77, 30});
  Initialize("front",
             Line("Splice", 6, 18, "<BuildVector> -1:1 </BuildVector>") + Line("AddShift", 18, 18, "<InitParam> -0.1"));
  ExpectSameEpoch(
      "nnet-train-frmshuff --minibatch-size=16 --randomizer-size=40 --feature-transform=front --momentum=0.6 "
      "--l1-penalty=0.02 --l2-penalty=0.01 --frame-weights=ark:weights",
      Affine(18, 9, "<MaxNorm> 1.5 <LearnRateCoef> 0.5 <BiasLearnRateCoef> 2") + Line("Sigmoid", 9, 9) +
          Line("LinearTransform", 9, 8, "<LearnRateCoef> 0.3") +
          Line("ParametricRelu", 8, 8, "<Beta> 0.2 <AlphaLearnRateCoef> 1 <BetaLearnRateCoef> 0.5") +
          Line("Rescale", 8, 8, "<InitParam> 1.5") + Line("AddShift", 8, 8) + Classifier(8),
      "soft");
}

TEST_P(Nnet1Epoch, OfShuffledFramesTrainsConvolutions) {
  WriteTables({64});
  ExpectSameEpoch("nnet-train-frmshuff --minibatch-size=16 --momentum=0.5",
                  Line("ConvolutionalComponent", 6, 12, "<PatchDim> 3 <PatchStep> 1 <PatchStride> 6 <MaxNorm> 0.2") +
                      Line("AveragePoolingComponent", 12, 6, "<PoolSize> 2 <PoolStep> 2 <PoolStride> 3") +
                      Classifier(6));
}

TEST_P(Nnet1Epoch, HasEachObjective) {
  WriteTables({41, 23});
  const std::string hidden = Affine(6, 9) + Line("Tanh", 9, 9);
  const std::string head = dir_.Write("head", Affine(4, 3) + Line("Softmax", 3, 3));
  const std::string regression = dir_.Write("regression", Affine(5, 4));
  ExpectSameEpoch("nnet-train-perutt --objective-function=mse", hidden + Affine(9, 7), "dense");
  ExpectSameEpoch("nnet-train-perutt", hidden + Affine(9, 7) + Line("BlockSoftmax", 7, 7, "<BlockDims> 3:4"));
  ExpectSameEpoch("nnet-train-frmshuff --minibatch-size=8 --objective-function=multitask,xent,3,1.0,mse,4,0.3",
                  hidden + Line("ParallelComponent", 9, 7,
                                fmt::format("<NestedNnetProto> {} {} </NestedNnetProto>", head, regression)),
                  "tasks");
}

// Kaldi stops when one stream runs dry, so the two here end together.
TEST_P(Nnet1Epoch, OfStreamsCarriesAndResetsTheState) {
  WriteTables({37, 12, 20, 9, 4});
  ExpectSameEpoch("nnet-train-multistream --num-streams=2 --batch-size=5 --momentum=0.7 --l2-penalty=0.01",
                  Line("LstmProjected", 6, 5,
                       "<CellDim> 9 <ParamRange> 0.6 <CellClip> 0.8 <DiffClip> 0.03 <CellDiffClip> 0.1 <GradClip> 0.5 "
                       "<BiasLearnRateCoef> 2") +
                      Classifier(5));
}

// Kaldi loses the utterance that it would take last, which is the one frame here, so that has no weight.
TEST_P(Nnet1Epoch, OfGroupsOfUtterancesTakesKaldisGroups) {
  WriteTables({30, 11, 25, 12, 31, 19, 26, 18, 1});
  const std::string weights = Contents("weights");
  dir_.Write("weights", weights.substr(0, weights.rfind('[')) + "[ 0 ]\n");
  ExpectSameEpoch("nnet-train-multistream-perutt --num-streams=3 --max-frames=80 --frame-weights=ark:weights",
                  Line("LstmProjected", 6, 8, "<CellDim> 5 <ParamRange> 0.5") + Classifier(8));

  // Kaldi's gradients for the backward direction take the cells and outputs of the wrong neighbour in time. After one
  // step, nothing else differs.
  if (!OnGpu()) first_layers_arrays_ = 7;
  ExpectSameEpoch("nnet-train-multistream-perutt --frame-weights=ark:weights",
                  Line("BlstmProjected", 6, 8, "<CellDim> 5 <ParamRange> 0.5") + Classifier(8));
}

class Nnet1Trainer : public testing::Test, protected TrainerFiles {
 protected:
  void SetUp() override {
    WriteTables({20, 9, 14});
    Initialize("in", Classifier(6));
  }

  Outcome Train(const std::string& options, const std::string& targets = "hard", const std::string& out = "model",
                const std::string& tool = "frmshuff") const {
    return Senone(fmt::format("nnet-train-{} --use-gpu=no {} ark:feats ark:{} in '{}'", tool, options, targets, out));
  }
};

TEST_F(Nnet1Trainer, UsesEveryFrameWhateverTheBatches) {
  const double whole = LoggedLoss(Train("--learn-rate=0", "hard", "model", "perutt").err);
  for (const auto& [tool, options] : {std::pair{"frmshuff", "--minibatch-size=256"},
                                      {"frmshuff", "--minibatch-size=4 --randomizer-size=10"},
                                      {"multistream", "--num-streams=2 --batch-size=6"},
                                      {"multistream", "--num-streams=5"},
                                      {"multistream-perutt", "--num-streams=2"}}) {
    const Outcome outcome = Train(fmt::format("--learn-rate=0 {}", options), "hard", "model", tool);
    EXPECT_THAT(outcome.err, HasSubstr("Done 3 files, 0 with no tgt_mats, 0 with other errors. [TRAINING"));
    EXPECT_NEAR(LoggedLoss(outcome.err), whole, 1e-4) << tool << options;
  }
}

TEST_F(Nnet1Trainer, ShufflesByItsSeed) {
  for (const char* name : {"1", "2"}) ASSERT_EQ(Train("--minibatch-size=4", "hard", name).status, 0);
  ASSERT_EQ(Train("--minibatch-size=4 --randomizer-seed=1", "hard", "3").status, 0);
  EXPECT_EQ(GreatestDifference("1", "2"), 0);
  EXPECT_GT(GreatestDifference("1", "3"), 0);
}

TEST_F(Nnet1Trainer, ShufflesEachEpochInAnotherOrder) {
  // With no learning, a minibatch's loss tells which frames it had. The first weight here multiplies zeros.
  std::string features = Contents("feats");
  for (size_t at = features.find("\n "); at != std::string::npos; at = features.find("\n ", at + 1))
    features.replace(at + 2, features.find(' ', at + 2) - at - 2, "0");
  dir_.Write("feats", features);
  const auto progress = [&](float first_weight) {
    Nnet1Model model = ReadNnet1((dir_.Path() / "in").string());
    model.layers[0].arrays[0].values[0] = first_weight;
    WriteNnet1(model, (dir_.Path() / "in").string(), true);
    const std::string log = Train("--learn-rate=0 --minibatch-size=4 --loss-report-frames=3").err;
    return log.substr(log.find("progress: ["), 40);
  };
  EXPECT_EQ(progress(1), progress(1));
  EXPECT_NE(progress(1), progress(2));
}

TEST_F(Nnet1Trainer, WeighsUtterancesAndLeavesOutFramesOfNoWeight) {
  dir_.Write("utterances", "u0 0\nu1 2\nu2 0\n");
  ASSERT_EQ(Train("--minibatch-size=3 --randomize=false --utt-weights=ark:utterances", "hard", "1").status, 0);
  const auto repeated = [](const char* word, int count) {
    return fmt::format("{}", fmt::join(std::vector(count, word), " "));
  };
  dir_.Write("weights",
             fmt::format("u0 [ {} ]\nu1 [ {} ]\nu2 [ {} ]\n", repeated("0", 20), repeated("1", 9), repeated("0", 14)));
  ASSERT_EQ(
      Train("--minibatch-size=3 --randomize=false --frame-weights=ark:weights --learn-rate=0.016", "hard", "2").status,
      0);
  EXPECT_LT(GreatestDifference("1", "2"), 1e-6);
  EXPECT_GT(GreatestDifference("1", "in"), 1e-3);
}

TEST_F(Nnet1Trainer, NamesWhatItSkips) {
  dir_.Write("few", "u0 [ 1 1 ] [ 2 1 ]\nu1 [ 1 1 ] [ 1 1 ] [ 1 1 ] [ 1 1 ] [ 1 1 ]\n");
  EXPECT_THAT(Train("", "few"), FieldsAre(0, "",
                                          AllOf(HasSubstr("u0: it has 20 frames of features but 2 of targets"),
                                                HasSubstr("u2: missing targets"),
                                                HasSubstr("Done 1 files, 1 with no tgt_mats, 1 with other errors"))));
}

TEST_F(Nnet1Trainer, ReportsAnErrorWithoutWaitingForItsPipe) {
  dir_.Write("cut", "u0 [ 1 1 ] [ 2");
  // The pipe stays open until the error is out, or gives up and says so.
  dir_.Write("source", "cat feats; for i in $(seq 100); do grep -q ERROR err && exit; sleep 0.1; done; touch waited");
  EXPECT_THAT(Senone("nnet-train-perutt --use-gpu=no 'ark:sh source|' ark:cut in model"),
              FieldsAre(255, "", HasSubstr("u0")));
  EXPECT_FALSE(Exists("waited"));
}

TEST_F(Nnet1Trainer, WritesNoTableOverAnotherFileInUse) {
  EXPECT_THAT(Senone("copy-feats ark:feats ark,scp:a.ark,./a.ark"), FieldsAre(255, "", HasSubstr("a file of its own")));
  dir_.Write("log", "earlier\n");
  ASSERT_EQ(Senone("copy-feats ark:feats ark,t:/dev/stderr 2>>log").status, 0);
  EXPECT_THAT(Contents("log"), AllOf(testing::StartsWith("earlier"), HasSubstr("u2 "), HasSubstr("Copied 3")));
}

TEST_F(Nnet1Trainer, FailsWithTheCauseAndKeepsTheEarlierModel) {
  dir_.Write("model", "earlier");
  const auto expect_failure = [&](const Outcome& outcome, const std::string& message) {
    EXPECT_THAT(outcome, FieldsAre(255, "", AllOf(HasSubstr(message), testing::Not(HasSubstr("AvgLoss:")))));
    EXPECT_EQ(Contents("model"), "earlier");
  };
  std::string labels = Contents("hard");
  dir_.Write("beyond", labels.replace(labels.rfind('[') + 2, 1, "7"));
  expect_failure(Train("", "beyond"), "key 'u2': frame 13 has the target [ 7 1 ], but the model's 7 outputs");
  dir_.Write("others", "x [ 1 1 ]\n");
  expect_failure(Train("", "others"), "Done 0 files, 3 with no tgt_mats");
  expect_failure(Train("--objective-function=multitask,xent,3,1,mse,3,1"), "6 columns in all but the model has 7");
  expect_failure(Train("--objective-function=ctc"), "'ctc'");
  expect_failure(Train("--minibatch-size=0"), "--minibatch-size is 0");
  expect_failure(Train("--feature-transform=in"), "gives 7 columns but the model takes 6");
  expect_failure(Train("", "hard", "| false"), "false");
  expect_failure(Train("", "hard", "/dev/full"), "/dev/full");
  Initialize("in", Affine(6, 7));
  expect_failure(Train("--objective-function=mse --learn-rate=1e20 --minibatch-size=2", "dense"), "lower --learn-rate");
  dir_.Write("feats", "u0 [\n 1 2 3 4 5 6\n 1 2 nan 4 5 6 ]\n");
  expect_failure(Train("--length-tolerance=99"), "key 'u0': frame 1 of the features holds nan");
  EXPECT_EQ(Train("--cross-validate").status, 1);
}

}  // namespace
}  // namespace senone
