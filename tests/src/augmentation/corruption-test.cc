#include "src/augmentation/corruption.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "tests/support/temp-dir.h"
#include "tests/support/test-audio.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using Samples = std::vector<float>;

Samples WhiteNoise(size_t size, std::mt19937& random) {
  Samples samples(size);
  for (float& sample : samples) sample = std::uniform_real_distribution<float>(-0.5F, 0.5F)(random);
  return samples;
}

double EnergyOf(const Samples& x) { return std::inner_product(x.begin(), x.end(), x.begin(), 0.0); }

TEST(Reverberate, IsAConvolutionThatKeepsTimingAndPower) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const Samples speech = WhiteNoise(1 + random() % (trial < 5 ? 5 : 4000), random);
    Samples response = WhiteNoise(1 + random() % 700, random);
    const size_t peak = random() % response.size();
    response[peak] = -2;
    Samples expected(speech.size());
    for (size_t i = 0; i < speech.size(); ++i) {
      for (size_t tap = 0; tap < response.size(); ++tap) {
        if (i + peak >= tap && i + peak - tap < speech.size()) expected[i] += response[tap] * speech[i + peak - tap];
      }
    }
    const auto gain = static_cast<float>(std::sqrt(EnergyOf(speech) / EnergyOf(expected)));
    for (float& sample : expected) sample *= gain;
    ASSERT_THAT(Reverberate(speech, response), testing::Pointwise(testing::FloatNear(1e-4F), expected)) << trial;
  }
  EXPECT_EQ(Reverberate(Samples(3), Samples{1, 0.5F}), Samples(3));
}

TEST(AddNoise, MeetsTheRatioAndRepeatsShortNoise) {
  Samples speech(4, 10);
  AddNoise(Samples{3, -3}, 1, 20, speech);
  EXPECT_THAT(speech, testing::Pointwise(testing::FloatNear(1e-5F), Samples{9, 11, 9, 11}));
  const Samples before = speech;
  AddNoise(Samples{0, 0, 0, 0, 1}, 0, 20, speech);
  EXPECT_EQ(speech, before);
}

TEST(SoundFolder, TakesTheAudioFilesAtAnyDepthAndRate) {
  const TempDir dir;
  dir.Write("README", "words");
  dir.Write("._a.wav", "not audio");
  dir.Write("silent.wav", WavBytes(Samples(100), 16000));
  EXPECT_THAT([&] { LoadSoundFolder(dir.Path(), 16000, 1); }, ThrowsError(dir.Path().string(), "holds no .wav"));
  EXPECT_THAT([&] { LoadSoundFolder(dir.Path() / "lost", 16000, 1); }, ThrowsError("lost: no such folder"));
  dir.Write("a.wav", WavBytes(Tone(500, 16000, 300), 16000));
  dir.Write("deep/er/B.WAV", WavBytes(Tone(500, 8000, 400), 8000));
  EXPECT_THAT(LoadSoundFolder(dir.Path(), 16000, 1),
              testing::UnorderedElementsAre(testing::SizeIs(300), testing::SizeIs(800)));
  dir.Write("bad.flac", "not audio");
  EXPECT_THAT([&] { LoadSoundFolder(dir.Path(), 16000, 1); }, ThrowsError("bad.flac"));
}

TEST(Corrupter, AddsNoiseReverberationOrBoth) {
  const TempDir dir;
  dir.Write("noise/hum.wav", WavBytes(Samples{0.5F}, 16000));
  dir.Write("rooms/echo.wav", WavBytes(Samples{0.5F, 0.25F}, 16000));
  EXPECT_EQ(Corrupter({}, 16000, 1).Copies(), 0);
  const Corrupter corrupter({dir.Path() / "noise", dir.Path() / "rooms"}, 16000, 1);
  std::mt19937_64 random(1);
  std::array<int, 4> kinds{};
  for (int i = 0; i < 300; ++i) {
    const Samples heard = corrupter.Corrupt(Samples{1, 0, 0}, random);
    ++kinds[(heard[2] > 0.01F ? 1 : 0) + (heard[1] > heard[2] + 0.01F ? 2 : 0)];
  }
  EXPECT_THAT(kinds, testing::ElementsAre(0, testing::Gt(70), testing::Gt(70), testing::Gt(70)));
}

}  // namespace
}  // namespace senone
