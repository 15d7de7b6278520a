#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "cudamatrix/cpu/series.h"

// Random numbers as functions of a counter, which keep no state and so vectorise.

namespace senone {

/// Output number `counter` of SplitMix64 started at `key`.
inline uint64_t SplitMix(uint64_t key, uint64_t counter) {
  uint64_t x = key + (counter + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// In (0, 1], from the low bits.
template <class Real>
Real Uniform(uint64_t random) {
  using Bits = typename detail::FloatFormat<Real>::Bits;
  const Bits mantissa = static_cast<Bits>(random) & ((Bits{1} << detail::FloatFormat<Real>::kMantissaBits) - 1);
  return 2 - std::bit_cast<Real>(std::bit_cast<Bits>(Real{1}) | mantissa);
}

/// Box and Muller's transform. Half a turn has the same sines as a whole one.
template <class Real>
Real Gaussian(uint64_t random) {
  const Real turn = Uniform<Real>(sizeof(Real) == 4 ? random >> 32U : SplitMix(random, 0)) - Real{0.5};
  return std::sqrt(-2 * detail::SeriesLog(Uniform<Real>(random))) * detail::SeriesSine(std::numbers::pi_v<Real> * turn);
}

}  // namespace senone
