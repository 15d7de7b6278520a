#include "src/features/fbank.h"

#include <cfloat>
#include <cmath>
#include <future>
#include <random>

#include <fmt/core.h>

#include "src/io/read-bytes.h"
#include "src/io/text.h"
#include "tests/support/external-files.h"
#include "tests/support/temp-dir.h"
#include "tests/support/test-audio.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

/// Kaldi keeps samples on the 16-bit scale, which adds a constant to every log energy.
const double kKaldiOffset = 2 * std::log(32768.0);
constexpr double kTolerance = 1e-3;

/// A sawtooth of rising pitch with an offset, exact in 16 bits.
std::vector<float> Sweep() {
  std::vector<float> samples(1000);
  for (int i = 0; i < 1000; ++i) samples[i] = static_cast<float>((7 * i * i + 131 * i) % 4001 - 1500) / 32768;
  return samples;
}

struct Cell {
  int row;
  int col;
  double kaldi_value;
};

void ExpectCells(const FeatureMatrix& features, int64_t rows, const std::vector<Cell>& cells) {
  ASSERT_EQ(features.rows, rows);
  ASSERT_EQ(features.cols, 80);
  for (const auto& [row, col, kaldi_value] : cells) {
    EXPECT_NEAR(features.values[row * 80 + col] + kKaldiOffset, kaldi_value, kTolerance) << row << ", " << col;
  }
}

// The values are from Kaldi 5.5: compute-fbank-feats --dither=0 --num-mel-bins=80 --high-freq=-400.
TEST(Fbank, MatchesStoredKaldiValues) {
  ExpectCells(Fbank().Compute(Sweep()), 6,
              {{0, 0, 12.48049}, {0, 40, 19.61756}, {2, 17, 14.76963}, {5, 0, 12.21823}, {5, 79, 22.13749}});
  ExpectCells(Fbank({.snip_edges = true}).Compute(Sweep()), 4,
              {{0, 0, 10.64952}, {0, 79, 22.56785}, {2, 40, 18.21313}, {3, 17, 14.92369}, {3, 79, 21.98176}});
}

std::vector<float> KaldiFbank(const std::filesystem::path& program, const FbankOptions& options,
                              std::span<const float> samples) {
  const TempDir dir;
  const auto scp = dir.Write("wav.scp", "a " + dir.Write("a.wav", WavBytes(samples, options.sample_rate)).string());
  const std::string output = ReadCommandOutput(fmt::format(
      "'{}' --dither=0 --sample-frequency={} --num-mel-bins={} --frame-length={} --frame-shift={} --low-freq={} "
      "--high-freq={} --preemphasis-coefficient={} --remove-dc-offset={} --snip-edges={} scp:{} ark,t:- 2>/dev/null",
      program.string(), options.sample_rate, options.num_bins, options.frame_length_ms, options.frame_shift_ms,
      options.low_frequency, options.high_frequency, options.preemphasis, options.remove_dc_offset, options.snip_edges,
      scp.string()));
  std::vector<float> values;
  for (const std::string_view word : SplitWords(output)) {
    if (const std::optional<float> value = ParseNumber<float>(word)) values.push_back(*value);
  }
  return values;
}

TEST(Fbank, MatchesKaldi) {
  const auto program = FindKaldiProgram("compute-fbank-feats");
  if (!program) GTEST_SKIP() << "KALDI_BIN is not set";
  std::mt19937 random(1);
  for (const FbankOptions& options : std::vector<FbankOptions>{
           {},
           {.snip_edges = true},
           {.sample_rate = 8000, .num_bins = 23, .high_frequency = 0},
           {.sample_rate = 22050, .num_bins = 40, .low_frequency = 0, .high_frequency = 7000},
           {.frame_length_ms = 32, .frame_shift_ms = 12.5, .preemphasis = 0, .remove_dc_offset = false}}) {
    for (const int size : {79, 80, 150, 399, 400, 12345}) {
      SCOPED_TRACE(fmt::format("{} Hz, {} bins, {} samples", options.sample_rate, options.num_bins, size));
      std::vector<float> samples(size);
      for (float& sample : samples) sample = static_cast<float>(static_cast<int>(random() % 20000) - 9000) / 32768;
      const std::vector<float> expected = KaldiFbank(*program, options, samples);
      const std::vector<float> actual = Fbank(options).Compute(samples).values;
      ASSERT_EQ(actual.size(), expected.size());
      for (size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i] + kKaldiOffset, expected[i], kTolerance) << i;
    }
  }
}

TEST(Fbank, FloorsSilence) {
  const FeatureMatrix features = Fbank().Compute(std::vector<float>(160));
  EXPECT_EQ(features.values, std::vector<float>(80, std::log(FLT_EPSILON)));
}

TEST(Fbank, GivesNoFrameForTooFewSamples) {
  EXPECT_EQ(Fbank().Compute({}).rows, 0);
  EXPECT_EQ(Fbank().Compute(std::vector<float>(79)).rows, 0);
  EXPECT_EQ(Fbank({.snip_edges = true}).Compute(std::vector<float>(399)).rows, 0);
}

TEST(Fbank, CanBeSharedByThreads) {
  const Fbank fbank;
  const auto compute = [&fbank](double pitch) { return fbank.Compute(Tone(pitch, 16000, 400000)).values; };
  auto low = std::async(std::launch::async, compute, 300);
  const std::vector<float> high = compute(3000);
  low.wait();
  EXPECT_TRUE(low.get() == compute(300));
  EXPECT_TRUE(high == compute(3000));
}

TEST(Fbank, NamesTheOptionThatIsOutOfRange) {
  for (const auto& test :
       std::vector<std::pair<FbankOptions, std::string>>{{{.sample_rate = 0}, "sample_rate is 0"},
                                                         {{.num_bins = -1}, "num_bins is -1"},
                                                         {{.num_bins = 300}, "num_bins is 300, too many"},
                                                         {{.frame_length_ms = 1e9}, "frame_length_ms is 1e+09"},
                                                         {{.frame_shift_ms = 0}, "frame_shift_ms is 0"},
                                                         {{.low_frequency = 7700}, "low_frequency is 7700"},
                                                         {{.high_frequency = 8001}, "high_frequency is 8001"},
                                                         {{.preemphasis = NAN}, "preemphasis is nan"}}) {
    EXPECT_THAT([&] { return Fbank(test.first).NumFrames(0); }, ThrowsError(test.second));
  }
}

}  // namespace
}  // namespace senone
