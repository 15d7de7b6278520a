// Training on several processes. On a GPU, the tests need two cards.

#include "cudamatrix/gpus.h"
#include "tests/bin/every-task.h"

namespace senone {
namespace {

using testing::FieldsAre;
using testing::HasSubstr;

class SeveralRanks : public EveryTask {
 protected:
  void SetUp() override {
    EveryTask::SetUp();
    if (ReadCommandOutput("mpirun --version 2>&1 || true").find("Open MPI") == std::string::npos)
      GTEST_SKIP() << "Open MPI is not installed";
    if (!IsSkipped() && device().properties().is_gpu && CountGpus() < 2) GTEST_SKIP() << "there is one GPU";
  }

  static std::string Launcher(int ranks) {
    // MPI frees little of its memory, which a leak checker would report.
    return fmt::format(
        "env OMP_NUM_THREADS=1 LSAN_OPTIONS=detect_leaks=0 mpirun --allow-run-as-root --oversubscribe "
        "--bind-to none --mca mpi_yield_when_idle 1 --mca btl self,vader -n {}",
        ranks);
  }

  static pid_t SecondRank(const BackgroundRun& run) {
    return std::stoi(ReadCommandOutput(fmt::format("cut -d' ' -f2 /proc/{0}/task/{0}/children", run.pid())));
  }
};
INSTANTIATE_TEST_SUITE_P(, SeveralRanks, testing::ValuesIn(OnBothDevices()), testing::PrintToStringParamName());

TEST_P(SeveralRanks, MatchOneProcessThatTakesTheSameParts) {
  // Every batch has between one and two times 3.3 s.
  for (const std::string& task :
       {std::string(kRecognizer) + "--optimizer sgd", std::string(kSpeaker) + "--optimizer sgd",
        std::string(kHybrid) + "--optimizer natural-gradient"}) {
    const std::string options = task + " --epochs 3 --precision float32 --restart";
    const Outcome two = TrainIn("two", options, Launcher(2));
    ASSERT_THAT(two, FieldsAre(0, "", HasSubstr("ranks:        2")));
    EXPECT_EQ(two.err.find("optimiser:"), two.err.rfind("optimiser:"));
    ASSERT_EQ(TrainIn("one", options + " --part-seconds 3.3").status, 0);
    ASSERT_EQ(TrainIn("whole", options).status, 0);
    EXPECT_LT(Difference("one", "two"), 2e-5) << task;
    EXPECT_GT(Difference("whole", "two"), 1e-3) << task;
  }
}

TEST_P(SeveralRanks, MatchWholeBatchesWithoutBatchNormAndDropoutEvenIfSomeAreIdle) {
  dir_.Write("plain.toml",
             R"(layers = [{type="tdnn", dim=16, width=3, subsample=4, activation="tanh"}, {type="affine"}])");
  const std::string options = "--model plain.toml --epochs 2 --precision float32 --batch-seconds 2.6 --valid train";
  const Outcome one = TrainIn("one", options);
  const Outcome several = TrainIn("several", options, Launcher(device().properties().is_gpu ? 2 : 3));
  ASSERT_THAT(several, FieldsAre(0, "", HasSubstr(one.err.substr(one.err.find("epoch 2/2"), 38))));
  EXPECT_LT(Difference("one", "several"), 2e-5);
}

TEST_P(SeveralRanks, ReadEachRecordingOnceAndTellEachOthersSkips) {
  std::string scp;
  for (int i = 0; i < 11; ++i) scp += fmt::format("a{0:02} echo >>reads; cat a{0:02}.wav |\n", i);
  dir_.Write("train/wav.scp", scp + "a11 absent.wav\n");
  const std::string options = std::string(kRecognizer) + "--epochs 1";
  EXPECT_THAT(TrainIn("exp", options, Launcher(2)), FieldsAre(0, "", Says("skipped a11: ", "skipped 1 of 12")));
  EXPECT_EQ(Contents("reads").size(), 11);
  EXPECT_THAT(TrainIn("exp", options), FieldsAre(0, "", HasSubstr("finished already")));
}

TEST_P(SeveralRanks, ASignalToOneRankSavesAndAllStop) {
  const std::string options = std::string(kHybrid) + "--epochs 100 --optimizer natural-gradient";
  BackgroundRun run = Start("exp", options, Launcher(2));
  ASSERT_TRUE(run.WaitForText("epoch ")) << run.Log();
  kill(SecondRank(run), SIGTERM);
  EXPECT_NE(run.End(), 0);
  EXPECT_THAT(run.Log(), HasSubstr("stopped after step"));
  EXPECT_THAT(TrainIn("exp", options, Launcher(2)), FieldsAre(0, "", HasSubstr("resumed:")));
  ASSERT_EQ(TrainIn("alone", options, Launcher(2)).status, 0);
  EXPECT_TRUE(HaveSameModel("exp", "alone"));
}

TEST_P(SeveralRanks, ADeadRankEndsTheJobAndOneProcessGoesOn) {
  const std::string options = std::string(kRecognizer) + "--epochs 200";
  BackgroundRun run = Start("exp", options + " --checkpoint-minutes 0", Launcher(2));
  ASSERT_TRUE(run.WaitUntil([&] { return Exists("exp/checkpoint.safetensors"); })) << run.Log();
  kill(SecondRank(run), SIGKILL);
  EXPECT_NE(run.End(), 0);
  EXPECT_THAT(TrainIn("exp", options), FieldsAre(0, "", Says("resumed:", "epoch 200/200", "wrote")));
}

TEST_P(SeveralRanks, AnErrorOnOneRankEndsThemAll) {
  dir_.Write("exp/checkpoint.safetensors", "damaged");
  EXPECT_THAT(TrainIn("exp", kRecognizer, Launcher(2)), FieldsAre(1, "", Says("senone train: error", "safetensors")));
}

TEST_P(SeveralRanks, TasksThatMpiDoesNotJoinAreRefused) {
  const std::string options = std::string(kRecognizer) + "--epochs 1";
  EXPECT_THAT(TrainIn("exp", options, "SLURM_STEP_NUM_TASKS=2 SENONE_MPI=absent.so"),
              FieldsAre(1, "", Says("absent.so", "SENONE_MPI")));
  EXPECT_THAT(TrainIn("exp", options, "SLURM_STEP_NUM_TASKS=2 LSAN_OPTIONS=detect_leaks=0"),
              FieldsAre(1, "", Says("2 processes were launched", "--mpi=pmix")));
  EXPECT_EQ(TrainIn("exp", options, "SLURM_STEP_NUM_TASKS=2 SENONE_MPI=none").status, 0);
}

}  // namespace
}  // namespace senone
