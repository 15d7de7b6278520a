// Checkpoints, signals, full disks and divergence. SENONE_TEST_KILLS sets how often each kind of run is killed.

#include <sys/resource.h>

#include <chrono>
#include <cstdlib>
#include <regex>

#include "tests/bin/every-task.h"

namespace senone {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

class Interruptions : public EveryTask {
 protected:
  static constexpr const char* kCheckpoint = "exp/checkpoint.safetensors";

  /// The validations and the latest utterances, without their times.
  std::string Validations(const std::string& out) const {
    const std::string metrics = Contents(out + "/metrics.jsonl");
    return std::regex_replace(metrics.substr(metrics.find(R"({"type":"validation")")), std::regex(R"("seconds":[^,]*)"),
                              "");
  }

  /// `start`, if given, is a folder whose model each run finds in its own.
  void ExpectKillsChangeNothing(const std::string& some_options, const std::string& start = "") {
    const auto prepare = [&](const std::string& out) {
      remove_all(dir_.Path() / out);
      if (!start.empty()) copy(dir_.Path() / start, dir_.Path() / out);
      return some_options + " --valid train" + (start.empty() ? "" : " --init " + out);
    };
    ASSERT_EQ(TrainIn("alone", prepare("alone")).status, 0);
    const std::string options = prepare("exp") + " --checkpoint-minutes 0";
    const auto finish = [&](BackgroundRun& run) {
      ASSERT_EQ(run.End(), 0) << run.Log();
      EXPECT_TRUE(HaveSameModel("exp", "alone"));
      // A kill may come between the model and the report's last lines.
      if (run.Log().find("finished already") == std::string::npos) {
        EXPECT_EQ(Validations("exp"), Validations("alone"));
      }
      for (const auto& file : std::filesystem::directory_iterator(dir_.Path() / "exp"))
        EXPECT_THAT(file.path().filename(), Not(testing::ContainsRegex("checkpoint|tmp")));
      prepare("exp");
    };

    using Clock = std::chrono::steady_clock;
    const Clock::time_point began = Clock::now();
    BackgroundRun whole = Start("exp", options);
    whole.WaitForText("optimiser:");
    const Clock::time_point first_step = Clock::now();
    whole.End();
    const Clock::duration steps_time = Clock::now() - first_step;
    finish(whole);

    const char* asked = std::getenv("SENONE_TEST_KILLS");
    std::mt19937 random(1);
    int kills = 0;
    int resumptions = 0;
    while (!HasFailure() && (kills < (asked == nullptr ? 4 : std::stoi(asked)) || resumptions == 0)) {
      BackgroundRun run = Start("exp", options);
      const bool while_starting = random() % 5 == 0;
      if (!while_starting) run.WaitForText("optimiser:");
      const Clock::time_point due = Clock::now() + (while_starting ? first_step - began : steps_time / 2) *
                                                       static_cast<int>(random() % 1000) / 1000;
      run.WaitUntil([&] { return Clock::now() >= due; });
      run.End(SIGKILL) == 128 + SIGKILL ? static_cast<void>(++kills) : finish(run);
      resumptions += run.Log().find("resumed:") != std::string::npos ? 1 : 0;
    }
    BackgroundRun last = Start("exp", options);
    finish(last);
    RecordProperty("kills", kills);
    RecordProperty("resumptions", resumptions);
  }

  /// Leaves the checkpoint of a run that is far from its end, and gives its options.
  std::string StopLongRun(int signal = SIGTERM) {
    std::string options = std::string(kRecognizer) + "--epochs 2000 ";
    BackgroundRun run = Start("exp", options + "--checkpoint-minutes 0");
    EXPECT_TRUE(run.WaitUntil([&] { return Exists(kCheckpoint); })) << run.Log();
    EXPECT_EQ(run.End(signal), 128 + signal) << run.Log();
    return options;
  }
};
INSTANTIATE_TEST_SUITE_P(, Interruptions, testing::ValuesIn(OnBothDevices()), testing::PrintToStringParamName());

TEST_P(Interruptions, KillsChangeNothingInARecognizerWithPartsAndAnAverage) {
  ExpectKillsChangeNothing(std::string(kRecognizer) + "--epochs 8 --part-seconds 2.5 --average 0.7");
}

TEST_P(Interruptions, KillsChangeNothingInAHybridModelWithNaturalGradient) {
  ExpectKillsChangeNothing(std::string(kHybrid) + "--epochs 12 --optimizer natural-gradient");
}

TEST_P(Interruptions, KillsChangeNothingInASpeakerModel) {
  ExpectKillsChangeNothing(std::string(kSpeaker) + "--epochs 8");
}

TEST_P(Interruptions, KillsChangeNothingInFineTuningWithinTheModelsOwnFolder) {
  ASSERT_EQ(TrainIn("start", std::string(kRecognizer) + "--epochs 1").status, 0);
  ExpectKillsChangeNothing("--batch-seconds 5 --epochs 8 --optimizer sgd --freeze 1", "start");
}

TEST_P(Interruptions, ASignalSavesAndTheSameCommandGoesOn) {
  const std::string options = std::string(kRecognizer) + "--epochs 300";
  for (const int signal : {SIGTERM, SIGINT}) {
    BackgroundRun run = Start("exp", options);
    ASSERT_TRUE(run.WaitForText("epoch ")) << run.Log();
    kill(run.pid(), signal);
    EXPECT_EQ(run.End(signal), 128 + signal);
    EXPECT_THAT(run.Log(), HasSubstr("stopped after step"));
    EXPECT_THAT(Contents("exp/metrics.jsonl"), HasSubstr(R"("state":"stopped")"));
  }
  EXPECT_THAT(TrainIn("exp", options), FieldsAre(0, "", Says("resumed:", "epoch 300/300")));
  ASSERT_EQ(TrainIn("alone", options).status, 0);
  EXPECT_TRUE(HaveSameModel("exp", "alone"));
  EXPECT_THAT(Contents("exp/metrics.jsonl"), Says(R"("state":"done")", R"("type":"training","step":6,)"));
  EXPECT_FALSE(Exists("exp/report-unfinished-1.html"));
}

TEST_P(Interruptions, AFinishedRunIsRepeatedOnlyOnRequest) {
  const std::string options = std::string(kRecognizer) + "--epochs 1";
  ASSERT_EQ(TrainIn("exp", options).status, 0);
  const std::string page = Contents("exp/report.html");
  EXPECT_THAT(TrainIn("exp", options), FieldsAre(0, "", AllOf(HasSubstr("finished already"), Not(HasSubstr("wrote")))));
  EXPECT_EQ(Contents("exp/report.html"), page);
  EXPECT_THAT(TrainIn("exp", options + " --restart"), FieldsAre(0, "", HasSubstr("model-earlier-1")));
  EXPECT_EQ(Contents("exp/report-earlier-1.html"), page);
  for (const char* expected : {"model-earlier-2", "finished already"})
    EXPECT_THAT(TrainIn("exp", "--init exp --epochs 1"), FieldsAre(0, "", HasSubstr(expected)));
}

TEST_P(Interruptions, AnotherRunIsRefusedWithTheDifferenceNamed) {
  const std::string options = StopLongRun();
  const std::string checkpoint = Contents(kCheckpoint);
  const std::string page = Contents("exp/report.html");
  const auto is_refused = [](const char* difference) { return FieldsAre(1, "", Says(difference, "--restart")); };
  EXPECT_THAT(TrainIn("exp", options + "--seed 2 --average 0.5"),
              is_refused("--average was not given and is now 0.5; --seed was 1 and is now 2"));
  const auto with_changed = [&](const std::string& file, size_t place, char value) {
    const std::string original = Contents(file);
    dir_.Write(file, std::string(original).replace(place, 1, 1, value));
    Outcome outcome = TrainIn("exp", options);
    dir_.Write(file, original);
    return outcome;
  };
  EXPECT_THAT(with_changed("train/text", 4, 'X'), is_refused("the training transcripts differ"));
  EXPECT_THAT(with_changed("a03.wav", 5001, 'X'), is_refused(": the training recordings differ."));
  EXPECT_THAT(with_changed("frames.toml", Contents("frames.toml").find("0.1") + 2, '2'), is_refused("layers differ"));
  EXPECT_THAT(with_changed(kCheckpoint, checkpoint.find(R"(checkpoint":"1)") + 13, '7'), is_refused("version 7"));
  EXPECT_THAT(with_changed(kCheckpoint, 8, ' '), is_refused("not a safetensors file"));
  EXPECT_THAT(with_changed(kCheckpoint, checkpoint.size() - 1, 'X'), FieldsAre(1, "", HasSubstr("it is damaged")));
  EXPECT_TRUE(Contents(kCheckpoint) == checkpoint);
  EXPECT_EQ(Contents("exp/report.html"), page);

  EXPECT_EQ(TrainIn("exp", std::string(kRecognizer) + "--epochs 1 --restart").status, 0);
  EXPECT_TRUE(Contents("exp/checkpoint-unfinished-1.safetensors") == checkpoint);
  EXPECT_EQ(Contents("exp/report-unfinished-1.html"), page);
}

TEST_P(Interruptions, TwoRunsCannotShareAFolder) {
  BackgroundRun first = Start("exp", std::string(kRecognizer) + "--epochs 5000");
  ASSERT_TRUE(first.WaitForText("optimiser:"));
  const std::string options = std::string(kRecognizer) + "--epochs 1 --restart";
  EXPECT_THAT(TrainIn("exp", options), FieldsAre(1, "", HasSubstr("exp is in use by another run")));
  first.End(SIGKILL);
  EXPECT_EQ(TrainIn("exp", options).status, 0);
}

TEST_P(Interruptions, AFullDiskLosesNoEarlierCheckpoint) {
  const std::string options = StopLongRun(SIGKILL) + "--checkpoint-minutes 0";
  const std::string checkpoint = Contents(kCheckpoint);
  BackgroundRun run = Start("exp", options, "env --ignore-signal=XFSZ");
  ASSERT_TRUE(run.WaitForText("resumed:")) << run.Log();
  const rlimit limit{checkpoint.size() / 2, checkpoint.size() / 2};
  ASSERT_EQ(prlimit(run.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  ASSERT_TRUE(run.WaitForText("warning: no checkpoint was taken")) << run.Log();
  const std::string last = Contents(kCheckpoint);
  EXPECT_EQ(run.End(SIGTERM), 128 + SIGTERM);
  EXPECT_TRUE(Contents(kCheckpoint) == last);
  EXPECT_TRUE(Start("exp", options).WaitForText("resumed:"));
}

TEST_P(Interruptions, CheckpointsOfTheFirstFormatStillResume) {
  std::string features;
  std::string labels;
  for (int utterance = 0; utterance < 4; ++utterance) {
    features += fmt::format("u{} f{}.txt\n", utterance, utterance);
    labels += fmt::format("u{}", utterance);
    std::string matrix = "[";
    for (int t = 0; t < 20; ++t) {
      matrix += fmt::format("\n{} {}", t % 3, (t + utterance) % 5);
      labels += fmt::format(" {}", t % 3);
    }
    labels += '\n';
    dir_.Write(fmt::format("f{}.txt", utterance), matrix + " ]\n");
  }
  dir_.Write("stored/feats.scp", features);
  dir_.Write("labels", labels);
  dir_.Write("tiny.toml", R"(layers = [{type="affine", dim=2, activation="tanh", batch_norm=true}, {type="affine"}])");
  for (const std::string optimizer : {"adamw", "natural-gradient"}) {
    const std::filesystem::path file = SENONE_SOURCE_DIR "/tests/bin/checkpoint-1-" + optimizer + ".safetensors";
    if (!exists(file)) GTEST_SKIP() << file << " is missing";
    dir_.Write(optimizer + "/checkpoint.safetensors", ReadFile(file));
    const Outcome outcome = OnDevice(fmt::format(
        "train stored {0} --targets ark:labels --model tiny.toml --epochs 400 --average 1 --optimizer {0}", optimizer));
    EXPECT_THAT(outcome, FieldsAre(0, "", Says("resumed:", "averaged weights")));
    EXPECT_THAT(Contents(optimizer + "/metrics.jsonl"), HasSubstr(R"("type":"training","step":1,)"));
  }
}

TEST_P(Interruptions, TooLittleMemoryGivesSmallerPartsOrSaysWhatIsNeeded) {
  dir_.Write("wide.toml", R"(layers = [{type="affine", dim=2048, activation="tanh"}, {type="affine", dim=8},
                                       {type="affine", dim=2048, activation="tanh"}, {type="affine"}])");
  const std::string options = "--model wide.toml --epochs 2 --optimizer sgd --precision float32 --valid train ";
  ASSERT_THAT(TrainIn("whole", options), FieldsAre(0, "", Not(HasSubstr("memory:"))));
  // The least limits fail before the sizes of the batches are known.
  Outcome refused{};
  for (int limit = 4; limit < 100 && refused.err.find("at least") == std::string::npos; limit += 8)
    refused = TrainIn("exp", fmt::format("{}--max-memory 0.{:03}", options, limit));
  std::smatch needed;
  ASSERT_TRUE(std::regex_search(refused.err, needed, std::regex("needs at least (\\S+) GiB"))) << refused;
  EXPECT_THAT(TrainIn("exp", options + "--max-memory " + needed.str(1)), FieldsAre(0, "", HasSubstr("parts of about")));
  EXPECT_LT(Difference("exp", "whole"), 1e-5);
}

TEST_P(Interruptions, LastingDivergenceKeepsTheLastGoodModel) {
  // Late in the warm-up, each step multiplies the weights by less than -1.
  EXPECT_THAT(TrainIn("exp", std::string(kRecognizer) +
                                 "--epochs 400 --learning-rate 0.01 --weight-decay 400 --checkpoint-minutes 0.0001"),
              FieldsAre(1, "", Says("diverged", "steps in a row", "exp/model-last-good-1.safetensors")));
  EXPECT_FALSE(Exists("exp/model.safetensors"));
  EXPECT_THAT(TrainIn("again", "--init exp/model-last-good-1.safetensors --epochs 1"),
              FieldsAre(0, "", Not(HasSubstr("skipped steps"))));
}

}  // namespace
}  // namespace senone
