#include "src/corpus/skip-log.h"

#include "tests/support/throws-error.h"

namespace senone {
namespace {

TEST(SkipLog, NamesAndCountsUpToItsLimit) {
  testing::internal::CaptureStderr();
  SkipLog log;
  log.Finish(10);
  log.Skip("a", "too short");
  log.Finish(10);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "skipped a: too short\nskipped 1 of 10 utterances (10.0%)\n");
  EXPECT_THAT([&] { log.Finish(9); }, ThrowsError("1 of 9", "limit of 10%"));
}

TEST(SkipLog, FailsWhenNothingIsLeftWhateverTheLimit) {
  SkipLog log(1);
  log.Skip("a", "too short");
  EXPECT_NO_THROW(log.Finish(2));
  EXPECT_THAT([&] { log.Finish(1); }, ThrowsError("every utterance"));
}

}  // namespace
}  // namespace senone
