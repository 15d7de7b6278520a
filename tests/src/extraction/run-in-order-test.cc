#include "src/extraction/run-in-order.h"

#include <future>
#include <numeric>
#include <thread>
#include <vector>

#include "tests/support/throws-error.h"

namespace senone {
namespace {

using testing::ElementsAre;

TEST(RunInOrder, EndsJobsInOrderOnTheCallingThread) {
  const std::thread::id caller = std::this_thread::get_id();
  std::promise<void> third_ran;
  std::vector<int> ended;
  int taken = 0;
  RunInOrder(3, [&]() -> Job {
    if (taken == 200) return nullptr;
    return [&, index = taken++]() -> JobEnding {
      if (index == 0) third_ran.get_future().wait();
      if (index == 2) third_ran.set_value();
      return [&, index] { ended.push_back(std::this_thread::get_id() == caller ? index : -1); };
    };
  });
  std::vector<int> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(ended, expected);
}

TEST(RunInOrder, AFailureAtAnyStageComesAfterTheEarlierEndingsAndStopsTheRest) {
  for (const int threads : {1, 4}) {
    for (const int failing_stage : {0, 1, 2}) {
      const auto pass = [=](int stage, int index) {
        if (stage == failing_stage && index == 2) throw Error("failed");
      };
      std::vector<int> ended;
      int taken = 0;
      const auto endless_jobs = [&]() -> Job {
        pass(0, taken);
        return [&, index = taken++]() -> JobEnding {
          pass(1, index);
          return [&, index] {
            pass(2, index);
            ended.push_back(index);
          };
        };
      };
      EXPECT_THAT([&] { RunInOrder(threads, endless_jobs); }, ThrowsError("failed"));
      EXPECT_THAT(ended, ElementsAre(0, 1));
    }
  }
}

}  // namespace
}  // namespace senone
