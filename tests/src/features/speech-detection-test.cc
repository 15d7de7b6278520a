// Speech detection and the sliding mean, which together make a speaker model's input.

#include "src/features/speech-detection.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "src/features/fbank.h"
#include "src/io/read-bytes.h"
#include "src/io/text.h"
#include "tests/support/external-files.h"
#include "tests/support/temp-dir.h"
#include "tests/support/test-audio.h"

namespace senone {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

/// Noise whose level changes every 70 ms, up to 3,000 steps of 16 bits.
std::vector<float> Bursts(size_t size) {
  std::mt19937 random(size);
  std::vector<float> samples(size);
  float level = 0;
  for (size_t i = 0; i < size; ++i) {
    if (i % 1120 == 0) level = std::exp(std::uniform_real_distribution<float>(0, 8)(random));
    samples[i] = std::round(level * std::normal_distribution<float>()(random)) / 32768;
  }
  return samples;
}

/// The numbers that a pipeline of Kaldi's programs prints, after compute-fbank-feats with `options`.
std::vector<float> KaldiPipeline(std::span<const float> samples, const char* options, const char* rest) {
  const TempDir dir;
  const auto scp = dir.Write("wav.scp", "a " + dir.Write("a.wav", WavBytes(samples, 16000)).string() + "\n");
  const std::string output = ReadCommandOutput(
      fmt::format("PATH=\"$KALDI_BIN:$PATH\"; exec 2>/dev/null; compute-fbank-feats --dither=0 --snip-edges=false "
                  "--num-mel-bins=80 --high-freq=-400 {} 'scp:{}' ark:- | {} ark:- ark,t:- || true",
                  options, scp.string(), rest));
  std::vector<float> values;
  for (const std::string_view word : SplitWords(output)) {
    if (const std::optional<float> value = ParseNumber<float>(word)) values.push_back(*value);
  }
  return values;
}

TEST(SpeechDetection, MatchesKaldi) {
  if (!FindKaldiProgram("compute-vad")) GTEST_SKIP() << "KALDI_BIN is not set";
  for (const size_t size : {200, 700, 90000}) {
    const std::vector<float> samples = Bursts(size);
    const std::vector<bool> speech = DetectSpeech(Fbank().LogEnergies(samples));
    EXPECT_EQ(std::vector<float>(speech.begin(), speech.end()),
              KaldiPipeline(samples, "--use-energy",
                            "compute-vad --vad-energy-threshold=5.5 --vad-frames-context=2 "
                            "--vad-proportion-threshold=0.12"));
  }
}

TEST(SpeechDetection, KeepsLoudFramesAndTheirNeighbours) {
  EXPECT_THAT(DetectSpeech(std::vector<float>{2, 2, 2, 2, 20, 2, 2, 2}),
              ElementsAre(false, false, true, true, true, true, true, false));
  EXPECT_THAT(DetectSpeech(Fbank().LogEnergies(std::vector<float>(480))), ElementsAre(false, false, false));
  EXPECT_TRUE(DetectSpeech({}).empty());
}

TEST(SlidingMean, MatchesKaldi) {
  if (!FindKaldiProgram("apply-cmvn-sliding")) GTEST_SKIP() << "KALDI_BIN is not set";
  for (const int64_t frames : {1, 299, 300, 301, 777}) {
    const std::vector<float> samples = Bursts(160 * frames);
    FeatureMatrix features{frames, 80, KaldiPipeline(samples, "", "copy-feats")};
    SubtractSlidingMean(300, features);
    EXPECT_THAT(features.values, Pointwise(FloatNear(1e-4F),
                                           KaldiPipeline(samples, "", "apply-cmvn-sliding --center --cmn-window=300")));
  }
}

TEST(SlidingMean, ShiftsItsWindowToStayInside) {
  FeatureMatrix features{5, 1, {3, 0, 6, 12, 0}};
  SubtractSlidingMean(3, features);
  EXPECT_THAT(features.values, Pointwise(FloatNear(1e-6F), std::vector<float>{0, -3, 0, 6, -6}));
}

TEST(FeatureRows, AreKeptAndRepeated) {
  FeatureMatrix features{4, 2, {1, 2, 3, 4, 5, 6, 7, 8}};
  KeepRows({true, false, false, true}, features);
  EXPECT_EQ(features.rows, 2);
  features.values.resize(10);
  RepeatToFill(features.values, 4);
  EXPECT_THAT(features.values, ElementsAre(1, 2, 7, 8, 1, 2, 7, 8, 1, 2));
}

}  // namespace
}  // namespace senone
