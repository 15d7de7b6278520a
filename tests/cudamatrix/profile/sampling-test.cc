// What sampling costs and what it gets right, on a simulated GPU.

#include <gmock/gmock.h>

#include <deque>
#include <map>
#include <random>

#include "cudamatrix/profile/profile.h"
#include "cudamatrix/replayer.h"
#include "tests/cudamatrix/profile/simulated-gpu.h"

namespace senone {
namespace {

constexpr double kShortKernel = 2e-6;
constexpr int kPairs = 20;

/// Steps of about 0.3 ms: two copies, then a graph of 40 kernels in one of several shapes.
class SimulatedTraining {
 public:
  explicit SimulatedTraining(int shapes) {
    for (int shape = 0; shape < shapes; ++shape) {
      graphs_.emplace_back(gpu, [this, shape] {
        for (int pair = 0; pair < kPairs; ++pair) {
          gpu.Kernel("Short", kShortKernel);
          gpu.Kernel("Long", 11e-6 + 0.1e-6 * shape);
        }
      });
    }
  }

  void Run(int steps, double host_seconds_per_step = 0) {
    for (int step = 0; step < steps; ++step) {
      gpu.HostWork(host_seconds_per_step);
      gpu.Kernel("Features", 8e-6);
      gpu.Kernel("Index", 2e-6);
      graphs_[random_() % graphs_.size()].Run();
    }
  }

  SimulatedGpu gpu;

 private:
  std::deque<Replayer> graphs_;
  std::mt19937 random_{1};
};

/// Its parameters are the number of shapes and of steps.
class SamplingTest : public testing::TestWithParam<std::pair<int, int>> {
 protected:
  Profile ProfileOf(double host_seconds_per_step) {
    training_.gpu.profiler().Start();
    training_.Run(GetParam().second, host_seconds_per_step);
    return training_.gpu.profiler().Finish();
  }

  SimulatedTraining training_{GetParam().first};
};

INSTANTIATE_TEST_SUITE_P(, SamplingTest,
                         testing::Values(std::pair(1, 1000), std::pair(36, 3000), std::pair(36, 20000)));

TEST_P(SamplingTest, CostsUnderTwoPercent) {
  SimulatedTraining plain(GetParam().first);
  plain.Run(GetParam().second);
  plain.gpu.Synchronize();
  EXPECT_EQ(plain.gpu.events, 0);
  EXPECT_THAT(plain.gpu.ranges, testing::IsEmpty());
  EXPECT_LT(ProfileOf(0).elapsed_seconds / plain.gpu.host_seconds, 1.02);
}

TEST_P(SamplingTest, TakesTheEventsOutOfShortKernels) {
  std::map<std::string, FunctionProfile> functions;
  for (const FunctionProfile& function : ProfileOf(0).Functions()) functions[function.name] = function;
  EXPECT_EQ(functions.at("Short").calls, kPairs * GetParam().second);
  // A simulated kernel gives its true time as its bytes.
  for (const auto& [name, function] : functions) EXPECT_NEAR(function.seconds / function.bytes, 1, 0.15) << name;
}

TEST_P(SamplingTest, FindsTheIdleTimeOfABusyDevice) {
  const Profile profile = ProfileOf(0);
  EXPECT_NEAR(profile.IdleSeconds(), profile.elapsed_seconds - training_.gpu.kernel_seconds,
              0.005 * profile.elapsed_seconds);
}

TEST_P(SamplingTest, FindsTheIdleTimeOfAStarvedDevice) {
  const Profile profile = ProfileOf(1e-3);
  EXPECT_GT(profile.IdleSeconds(), profile.elapsed_seconds / 2);
  EXPECT_NEAR(profile.IdleSeconds(), profile.elapsed_seconds - training_.gpu.kernel_seconds,
              0.005 * profile.elapsed_seconds);
}

TEST(SimulatedProfileTest, NeverWaitsAndReusesItsEvents) {
  SimulatedTraining training(1);
  training.gpu.profiler().Start();
  training.Run(3000);
  training.gpu.waits = training.gpu.events = 0;
  training.Run(3000);
  EXPECT_EQ(training.gpu.waits, 0);
  EXPECT_LT(training.gpu.events, 10);
}

TEST(SimulatedProfileTest, TracesEveryLaunchOrSaysThatItDidNot) {
  SimulatedGpu gpu;
  gpu.profiler().Start();
  for (int i = 0; i < 5000; ++i) gpu.Kernel("Kernel", 10e-6);
  int64_t timed = 0;
  int64_t untimed = 0;
  for (const Profile::Span& span : gpu.profiler().Finish().spans) {
    timed += span.kind == Profile::Span::Kind::kOperation ? 1 : 0;
    untimed += span.kind == Profile::Span::Kind::kUntimed ? span.number : 0;
  }
  EXPECT_EQ(timed + untimed, 5000);
  EXPECT_LT(timed, untimed / 10);
}

TEST(SimulatedProfileTest, CountsTheLoadingOfKernelsAsIdle) {
  SimulatedGpu gpu;
  bool loaded = false;
  Replayer replayer(gpu, [&] {
    gpu.Launch({"Product"}, [&] {
      if (!std::exchange(loaded, true)) gpu.HostWork(1);
      gpu.Kernel("Kernel", 1e-3);
    });
  });
  gpu.profiler().Start();
  for (int i = 0; i < 10; ++i) replayer.Run();
  const Profile profile = gpu.profiler().Finish();
  EXPECT_NEAR(profile.Total().seconds, 0.01, 1e-5);
  EXPECT_NEAR(profile.IdleSeconds(), 1, 1e-3);
}

TEST(SimulatedProfileTest, NamesRangesForScopesOperationsAndReplays) {
  SimulatedGpu gpu;
  Replayer replayer(gpu, [&] {
    const ProfileScope scope(gpu, "scope");
    gpu.Kernel("Kernel", 1e-5);
  });
  gpu.profiler().Start();
  for (int i = 0; i < 4; ++i) replayer.Run();
  // The direct run, the two captures and the three replays.
  EXPECT_THAT(gpu.ranges, testing::ElementsAre("scope", "Kernel", "scope", "Kernel", "Replay", "scope", "Kernel",
                                               "Replay", "Replay"));
  EXPECT_EQ(gpu.open_ranges, 0);
}

}  // namespace
}  // namespace senone
