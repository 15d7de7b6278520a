#include "src/augmentation/spec-augment.h"

#include <algorithm>
#include <vector>

#include <gtest/gtest.h>

namespace senone {
namespace {

/// Ones, masked; a guard value follows them.
std::vector<float> Masked(const SpecAugmentOptions& options, uint64_t seed, int64_t rows, int64_t cols) {
  std::vector<float> frames(rows * cols + 1, 1);
  SpecAugment(options, seed, frames.data(), rows, cols);
  EXPECT_EQ(frames.back(), 1);
  frames.pop_back();
  return frames;
}

int64_t Zeros(const std::vector<float>& values) { return std::ranges::count(values, 0); }

TEST(SpecAugment, DependsOnlyOnTheSeed) {
  EXPECT_EQ(Masked({}, 1, 200, 80), Masked({}, 1, 200, 80));
  EXPECT_NE(Masked({}, 1, 200, 80), Masked({}, 2, 200, 80));
}

TEST(SpecAugment, FrequencyMasksCoverWholeColumnsUpToTheirWidth) {
  int64_t widest = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const auto frames =
        Masked({.frequency_masks = 1, .max_frequency_width = 5, .time_masks_per_second = 0}, seed, 3, 20);
    EXPECT_TRUE(std::equal(frames.begin() + 20, frames.end(), frames.begin()));
    widest = std::max(widest, Zeros(frames) / 3);
  }
  EXPECT_EQ(widest, 5);
}

TEST(SpecAugment, TimeMasksStayWithinTheirShare) {
  int64_t most = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const auto frames =
        Masked({.frequency_masks = 0, .time_masks_per_second = 10, .max_time_share = 0.25}, seed, 40, 3);
    EXPECT_EQ(Zeros(frames) % 3, 0);
    most = std::max(most, Zeros(frames) / 3);
  }
  EXPECT_EQ(most, 10);
}

TEST(SpecAugment, ShortUtterancesGetTheirShareOfTimeMasks) {
  int64_t masked = 0;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    masked += Zeros(Masked({.frequency_masks = 0, .time_masks_per_second = 1, .max_time_width = 4}, seed, 50, 1));
  }
  EXPECT_NEAR(masked / 2000.0, 0.5 * 2, 0.1);
}

TEST(SpecAugment, MasksWiderThanTheMatrixStayInsideIt) {
  for (uint64_t seed = 0; seed < 90; ++seed) {
    const auto rows = static_cast<int64_t>(seed % 3);
    EXPECT_LE(Zeros(Masked({.time_masks_per_second = 100, .max_time_share = 5}, seed, rows, 2)), 2 * rows);
  }
}

}  // namespace
}  // namespace senone
