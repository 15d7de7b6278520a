#include <map>

#include "cudamatrix/cudamatrix.h"
#include "cudamatrix/profile/profile.h"
#include "cudamatrix/replayer.h"
#include "tests/support/device-test.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using testing::ElementsAre;

SENONE_DEVICE_SUITE(ProfilerTest);

std::map<std::string, FunctionProfile> StopProfiler(Device& device) {
  std::map<std::string, FunctionProfile> by_name;
  for (const FunctionProfile& function : device.profiler().Stop()) by_name[function.name] = function;
  return by_name;
}

TEST_P(ProfilerTest, CountsCallsBytesAndFlopsWhileItRuns) {
  constexpr int kCalls = 2100;  // Enough that a GPU times only some.
  const CuMatrix<float> a(device(), 2, 3);
  const CuMatrix<float> c(device(), 2, 2);
  device().profiler().Start();
  for (int i = 0; i < kCalls; ++i) SetZero(a);
  AddScaled(1, c, 1, c);
  AddMatMat(1, a, kNoTrans, a, kTrans, 0, c, "Gram");
  const auto functions = StopProfiler(device());
  ASSERT_EQ(functions.size(), 3);
  EXPECT_EQ(functions.at("SetZero").calls, kCalls);
  EXPECT_EQ(functions.at("SetZero").bytes, kCalls * 6 * sizeof(float));
  EXPECT_EQ(functions.at("AddScaled").bytes, sizeof(float) * 3 * 4);
  EXPECT_EQ(functions.at("Gram").bytes, (6 + 6 + 4) * sizeof(float));
  EXPECT_EQ(functions.at("Gram").flops, 2 * 2 * 2 * 3);

  SetZero(a);
  EXPECT_THAT(StopProfiler(device()), testing::IsEmpty());
}

TEST_P(ProfilerTest, SeesEveryReplayAndEachRunsOnce) {
  const CuMatrix<float> ones(device(), 3, 8);
  const CuMatrix<float> count(device(), 3, 3);
  const CuVector<float> total(device(), 3);
  SetConst(1, ones);
  Replayer replayer(device(), [&] {
    AddMatMat(1.0 / 8, ones, kNoTrans, ones, kTrans, 1, count);
    AddColSum(1, count, 0, total);
  });
  int runs_so_far = 0;
  // 600 is longer than the period at which replays are timed call by call.
  for (const int runs : {3, 600, 64, 1}) {
    device().profiler().Start();
    for (int i = 0; i < runs; ++i) replayer.Run();
    const auto functions = StopProfiler(device());
    EXPECT_EQ(functions.at("AddMatMat").calls, runs);
    EXPECT_EQ(functions.at("AddColSum").bytes, sizeof(float) * runs * 12);
    replayer.Run();
    runs_so_far += runs + 1;
    EXPECT_THAT(CopyToHost(total), testing::Each(3 * runs_so_far));
  }
}

/// "outer/inner/function x calls" for each operation.
std::vector<std::string> Paths(const Profile& profile) {
  std::vector<std::string> paths;
  for (const auto& [scope, function] : profile.operations) {
    std::string& path = paths.emplace_back();
    for (const std::string& name : scope) path += name + "/";
    path += function.name + " x " + std::to_string(function.calls);
  }
  return paths;
}

TEST_P(ProfilerTest, FilesOperationsUnderTheirScopesInReplaysToo) {
  const CuMatrix<float> x(device(), 2, 3);
  Replayer replayer(device(), [&] {
    const ProfileScope outer(device(), "outer");
    {
      const ProfileScope inner(device(), "inner");
      SetZero(x);
    }
    SetConst(1, x);
  });
  replayer.Run();  // Before the profile, which must then learn what the work is.
  device().profiler().Start();
  SetZero(x);
  for (int i = 0; i < 5; ++i) replayer.Run();
  const Profile profile = device().profiler().Finish();
  EXPECT_THAT(Paths(profile), ElementsAre("SetZero x 1", "outer/inner/SetZero x 5", "outer/SetConst x 5"));
  const std::vector<ScopeProfile> scopes = profile.Scopes();
  ASSERT_EQ(scopes.size(), 2);
  EXPECT_EQ(scopes[0].total.name, "outer");
  EXPECT_EQ(scopes[0].total.calls, 10);
  EXPECT_EQ(scopes[0].parts.size(), 2);
  EXPECT_EQ(scopes[1].total.name, "");
}

TEST_P(ProfilerTest, CountsAnOperationInsideAnotherAsPartOfIt) {
  const CuMatrix<float> x(device(), 2, 3);
  device().profiler().Start();
  device().Launch({"Outer"}, [&] { SetZero(x); });
  EXPECT_THAT(Paths(device().profiler().Finish()), ElementsAre("Outer x 1"));
}

TEST_P(ProfilerTest, GoesOnAfterAnOperationThrows) {
  const CuMatrix<float> x(device(), 2, 3);
  Replayer broken(device(), [&] {
    const ProfileScope scope(device(), "scope");
    device().Launch({"Broken"}, [] { throw Error("it broke"); });
  });
  device().profiler().Start();
  for (int i = 0; i < 2; ++i) EXPECT_THAT([&] { broken.Run(); }, ThrowsError("it broke"));
  SetZero(x);
  const Profile profile = device().profiler().Finish();
  EXPECT_THAT(Paths(profile), testing::Contains("SetZero x 1"));
  EXPECT_EQ(profile.Total().calls, 1);
}

TEST_P(ProfilerTest, CountsCopiesByDirection) {
  const CuVector<float> x(device(), 10);
  const CuVector<float> y(device(), 10);
  device().profiler().Start();
  for (int i = 0; i < 3; ++i) CopyFromHost(std::vector<float>(10), x);
  for (int i = 0; i < 2; ++i) CopyToHost(x);
  Copy(x, y);
  std::vector<int64_t> calls;
  for (const FunctionProfile& copies : device().profiler().Finish().Copies()) {
    calls.push_back(copies.calls);
    EXPECT_EQ(copies.bytes, copies.calls * 10 * sizeof(float)) << copies.name;
  }
  EXPECT_THAT(calls, device().properties().is_gpu ? ElementsAre(3, 2, 1) : ElementsAre(0, 0, 6));
}

TEST_P(ProfilerTest, GivesThePeakMemoryOfItsOwnStretch) {
  constexpr size_t kBytes = 1 << 20;
  device().Memory().Allocate(16 * kBytes);
  device().profiler().Start();
  const size_t at_rest = device().profiler().Finish().peak_bytes;
  device().profiler().Start();
  for (int i = 0; i < 3; ++i) device().Memory().Allocate(kBytes);
  // The pool may hand out a spare block that is a little larger.
  EXPECT_NEAR(device().profiler().Finish().peak_bytes - at_rest, kBytes, kBytes / 4.0);
}

TEST_P(ProfilerTest, PutsItsSpansInOrderWithinTheRun) {
  const CuMatrix<float> x(device(), 2, 3);
  Replayer replayer(device(), [&] {
    SetConst(1, x);
    AddScaled(1, x, 1, x);
  });
  device().profiler().Start();
  for (int i = 0; i < 200; ++i) {
    SetZero(x);
    replayer.Run();
  }
  const Profile profile = device().profiler().Finish();
  constexpr double kRounding = 1e-5;
  ASSERT_THAT(profile.spans, testing::Not(testing::IsEmpty()));
  double now = 0;
  for (const Profile::Span& span : profile.spans) {
    EXPECT_GE(span.begin, now - kRounding);
    EXPECT_GE(span.end, span.begin - kRounding);
    now = span.end;
  }
  EXPECT_LE(now, profile.elapsed_seconds + kRounding);
  EXPECT_NEAR(profile.Total().seconds + profile.IdleSeconds(), profile.elapsed_seconds, kRounding);
}

TEST(ProfileTest, KeepsTheFirstAndLastSpansOfALongRun) {
  constexpr int64_t kCalls = Profile::kMostSpans + 100;
  Device& cpu = Device::Cpu();
  cpu.profiler().Start();
  for (int64_t i = 0; i < kCalls; ++i) cpu.Launch({i == 0 ? "First" : i + 1 < kCalls ? "Between" : "Last"}, [] {});
  const Profile profile = cpu.profiler().Finish();
  EXPECT_EQ(profile.Total().calls, kCalls);
  ASSERT_EQ(profile.spans.size(), Profile::kMostSpans);
  EXPECT_EQ(profile.operations[profile.spans.front().number].function.name, "First");
  EXPECT_EQ(profile.operations[profile.spans.back().number].function.name, "Last");
  EXPECT_EQ(profile.spans[Profile::kMostSpans / 2].kind, Profile::Span::Kind::kLeftOut);
  EXPECT_EQ(profile.spans[Profile::kMostSpans / 2].number, 101);
}

}  // namespace
}  // namespace senone
