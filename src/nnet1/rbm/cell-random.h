#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "cudamatrix/launch/operands.h"
#include "cudamatrix/scalar-math.h"

// The numbers with which Kaldi's CPU build fills a matrix: those of glibc's rand_r, row by row. That generator is
// linear congruential, so each cell jumps straight to its own number, on either device.

namespace senone {

/// Takes the generator's state some way ahead.
struct RandomJump {
  uint32_t factor = 1;
  uint32_t term = 0;

  SENONE_HOST_DEVICE static RandomJump OneStep() { return {1103515245U, 12345U}; }
  /// A number takes three steps.
  SENONE_HOST_DEVICE static RandomJump OverNumbers(int64_t count) { return OneStep().Times(3 * count); }

  SENONE_HOST_DEVICE uint32_t From(uint32_t state) const { return factor * state + term; }
  SENONE_HOST_DEVICE RandomJump Then(RandomJump next) const { return {next.factor * factor, next.From(term)}; }
  SENONE_HOST_DEVICE RandomJump Times(int64_t count) const {
    RandomJump total;
    for (RandomJump power = *this; count > 0; count /= 2, power = power.Then(power)) {
      if (count % 2 == 1) total = total.Then(power);
    }
    return total;
  }
};

/// Between 0 and 1. Moves `state` on.
SENONE_HOST_DEVICE float NextUniform(uint32_t& state) {
  const auto next_bits = [&](uint32_t count) {
    state = RandomJump::OneStep().From(state);
    return (state >> 16U) & ((1U << count) - 1);
  };
  uint32_t number = next_bits(11) << 20U;
  number |= next_bits(10) << 10U;
  number |= next_bits(10);
  return (static_cast<float>(static_cast<int32_t>(number)) + 1) * 0x1p-31F;
}

/// An operand whose cells are uniform, or Gaussian by Box and Muller's method, for which two columns share two numbers.
template <bool kGaussian>
struct CellRandom : ComputedOperand {
  uint32_t seed;
  RandomJump row_jump;
  /// ColumnJumps, on the device.
  const uint32_t* jumps;
  int64_t cols;

  /// Every column's factor, and then every column's term.
  static std::vector<uint32_t> ColumnJumps(int64_t cols) {
    std::vector<uint32_t> jumps(2 * cols);
    for (int64_t col = 0; col < cols; ++col) {
      const RandomJump jump = RandomJump::OverNumbers(kGaussian ? col - col % 2 : col);
      jumps[col] = jump.factor;
      jumps[cols + col] = jump.term;
    }
    return jumps;
  }

  static CellRandom From(uint32_t seed, VectorView<const uint32_t> jumps) {
    const int64_t cols = jumps.size() / 2;
    return {{}, seed, RandomJump::OverNumbers(RoundUp(cols, kGaussian ? 2 : 1)), jumps.data(), cols};
  }

  SENONE_HOST_DEVICE CellRandom Open(Place place) const {
    return {{}, row_jump.Times(place.row).From(seed), row_jump, jumps, cols};
  }
  SENONE_HOST_DEVICE float Get(int64_t col) const {
    uint32_t state = RandomJump{jumps[col], jumps[cols + col]}.From(seed);
    const float first = NextUniform(state);
    if constexpr (kGaussian) {
      const float angle = 2 * std::numbers::pi_v<float> * NextUniform(state);
      return std::sqrt(-2 * PreciseLog(first)) * (col % 2 == 0 ? std::cos(angle) : std::sin(angle));
    } else {
      return first;
    }
  }
};

}  // namespace senone
