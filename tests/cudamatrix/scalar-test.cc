// The host's scalar functions. The GPU's are checked through the components that use them.

#include <gtest/gtest.h>

#include <cmath>

#include "cudamatrix/element-type.h"
#include "cudamatrix/scalar-math.h"

namespace senone {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// At floats from `first` to `last`, which have one sign, spread evenly over their exponents.
testing::AssertionResult IsAccurate(float (*function)(float), double (*exact)(double), float first, float last,
                                    double relative_error) {
  for (auto bits = std::bit_cast<uint32_t>(first); bits <= std::bit_cast<uint32_t>(last); bits += 20011) {
    const auto x = std::bit_cast<float>(bits);
    if (std::abs(function(x) - exact(x)) <= relative_error * std::abs(exact(x))) continue;
    return testing::AssertionFailure() << "at " << x << " it gives " << function(x) << ", not " << exact(x);
  }
  return testing::AssertionSuccess();
}

TEST(ScalarMathTest, IsAccurateOverItsRange) {
  for (const float sign : {1.0F, -1.0F}) {
    EXPECT_TRUE(IsAccurate(Exp, std::exp, sign * 1e-10F, sign * 87, 4e-7));
    EXPECT_TRUE(IsAccurate(Tanh, std::tanh, sign * 1e-30F, sign * 1e30F, 2e-6));
    EXPECT_TRUE(IsAccurate(Sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, sign * 1e-10F, sign * 80, 5e-7));
  }
  EXPECT_TRUE(IsAccurate(Log, std::log, 1e-44F, 3e38F, 4e-7));
}

TEST(ScalarMathTest, HandlesSpecialValues) {
  EXPECT_EQ(Exp(0.0F), 1);
  EXPECT_EQ(Exp(-110.0F), 0);
  EXPECT_EQ(Exp(-kInfinity), 0);
  EXPECT_EQ(Exp(88.8F), kInfinity);
  EXPECT_EQ(Log(1.0F), 0);
  EXPECT_EQ(Log(0.0F), -kInfinity);
  EXPECT_EQ(Log(kInfinity), kInfinity);
  EXPECT_TRUE(std::isnan(Log(-1.0F)));
  EXPECT_EQ(Sigmoid(-kInfinity), 0);
  EXPECT_EQ(Sigmoid(kInfinity), 1);
  EXPECT_EQ(Tanh(-kInfinity), -1);
  for (const auto function : {PreciseExp<float>, PreciseLog<float>, Sigmoid, Tanh})
    EXPECT_TRUE(std::isnan(function(kNan)));
}

TEST(Bf16Test, RoundsToNearestAndTiesToEven) {
  const auto rounded = [](float x) { return static_cast<float>(Bf16(x)); };
  EXPECT_EQ(rounded(256.9F), 256);
  EXPECT_EQ(rounded(257.1F), 258);
  EXPECT_EQ(rounded(257), 256);
  EXPECT_EQ(rounded(-259), -260);
  EXPECT_EQ(rounded(std::numeric_limits<float>::max()), kInfinity);
  EXPECT_EQ(rounded(-kInfinity), -kInfinity);
  // Rounding these NaNs' bits would give infinity and zero.
  for (const uint32_t bits : {0x7f800001U, 0xffffffffU}) EXPECT_TRUE(std::isnan(rounded(std::bit_cast<float>(bits))));
}

}  // namespace
}  // namespace senone
