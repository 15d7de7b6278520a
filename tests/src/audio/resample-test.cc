#include "src/audio/resample.h"

#include <cmath>

#include "tests/support/test-audio.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

// The filter rings where a tone starts and stops.
constexpr size_t kEdge = 500;

TEST(Resample, KeepsPitchAndPhase) {
  for (const int rate : {8000, 14400, 16593, 17600, 44100, 48000}) {
    const std::vector<float> actual = Resample(Tone(1000, rate, rate), rate, 16000);
    const std::vector<float> expected = Tone(1000, 16000, 16000);
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t i = kEdge; i < actual.size() - kEdge; ++i) ASSERT_NEAR(actual[i], expected[i], 1e-3) << rate;
  }
}

TEST(Resample, RemovesWhatWouldAlias) {
  const std::vector<float> actual = Resample(Tone(8500, 48000, 48000), 48000, 16000);
  for (size_t i = kEdge; i < actual.size() - kEdge; ++i) ASSERT_NEAR(actual[i], 0, 1e-4);
}

TEST(Resample, ScalesTheLengthOfTinyClips) {
  for (size_t size = 0; size < 40; ++size) {
    EXPECT_NEAR(Resample(std::vector<float>(size, 0.5), 17600, 16000).size(), size / 1.1, 0.5);
  }
}

TEST(Resample, EqualRatesChangeNothing) {
  const std::vector<float> tone = Tone(7900, 16000, 100);
  EXPECT_EQ(Resample(tone, 16000, 16000), tone);
}

TEST(Resample, RefusesImpossibleRates) {
  for (const double rate : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    EXPECT_THAT([&] { Resample({}, rate, 16000); }, ThrowsError("cannot resample"));
  }
}

}  // namespace
}  // namespace senone
