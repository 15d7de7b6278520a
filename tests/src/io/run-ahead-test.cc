#include "src/io/run-ahead.h"

#include <atomic>
#include <numeric>

#include "tests/support/throws-error.h"

namespace senone {
namespace {

TEST(RunAheadTest, KeepsTheOrderAndAtMostThreeItems) {
  for (const bool on_own_thread : {false, true}) {
    std::atomic<int> finished = 0;
    std::vector<int> taken;
    const auto produce = [&](const ItemSink<int>& give) {
      for (int i = 0; i < 200; ++i) {
        EXPECT_LE(i - finished, on_own_thread ? 2 : 0);
        give(i);
      }
    };
    RunAhead<int>(on_own_thread, produce, [&](int item) {
      taken.push_back(item);
      ++finished;
    });
    std::vector<int> expected(200);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(taken, expected);
  }
}

TEST(RunAheadTest, PassesOnAnErrorFromEitherSide) {
  const auto endless = [](const ItemSink<int>& give) {
    for (;;) give(1);
  };
  EXPECT_THAT([&] { RunAhead<int>(true, endless, [](int) { throw Error("taking"); }); }, ThrowsError("taking"));
  int sum = 0;
  const auto failing = [](const ItemSink<int>& give) {
    give(7);
    throw Error("making");
  };
  EXPECT_THAT([&] { RunAhead<int>(true, failing, [&](int item) { sum += item; }); }, ThrowsError("making"));
  EXPECT_EQ(sum, 7);
}

}  // namespace
}  // namespace senone
