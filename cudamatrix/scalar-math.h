#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "cudamatrix/host-device.h"

// Scalar functions for functors. The GPU has instructions for Exp and Log. On the CPU they are free of branches and
// library calls, because either would stop the launchers' loops from vectorising.

namespace senone {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class T>
SENONE_HOST_DEVICE constexpr T CeilDiv(T a, std::type_identity_t<T> b) {
  return (a + b - 1) / b;
}

template <class T>
SENONE_HOST_DEVICE constexpr T RoundUp(T a, std::type_identity_t<T> multiple) {
  return CeilDiv(a, multiple) * multiple;
}

/// Gives `a` when either is NaN, so a NaN in the first argument is not hidden.
template <class T>
SENONE_HOST_DEVICE constexpr T Max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
SENONE_HOST_DEVICE constexpr T Min(T a, T b) {
  return b < a ? b : a;
}

SENONE_HOST_DEVICE bool IsFinite(float x) { return std::fabs(x) < kInfinity; }

/// Results below 2e-38 are 0 and, on the CPU, those above 2e38 are infinite.
SENONE_HOST_DEVICE float Exp(float x) {
#ifdef __CUDA_ARCH__
  return __expf(x);
#else
  constexpr float kLowest = -87.0F;
  constexpr float kHighest = 88.3F;
  constexpr float kRounder = 12582912.0F;  // 1.5 * 2^23: adding it leaves the nearest integer in the low bits.
  const float clamped = Min(Max(x, kLowest), kHighest);
  const float shifted = clamped * 1.44269504F + kRounder;
  const float n = shifted - kRounder;
  // ln 2 in two parts, the first short enough for an exact product.
  const float r = (clamped - n * 0.693359375F) + n * 2.12194440e-4F;
  const float series =
      1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720))))));
  const float result = series * std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127U) << 23U);
  return x < kLowest ? 0.0F : (x > kHighest ? kInfinity : result);
#endif
}

SENONE_HOST_DEVICE float Log(float x) {
#ifdef __CUDA_ARCH__
  return __logf(x);
#else
  constexpr int32_t kRootHalf = 0x3f3504f3;
  const bool subnormal = x < std::numeric_limits<float>::min();
  const int32_t offset = std::bit_cast<int32_t>(std::fabs(subnormal ? x * 8388608.0F : x)) - kRootHalf;
  // x = m 2^exponent with m between sqrt(1/2) and sqrt(2), where the series for atanh converges quickly.
  const float exponent = static_cast<float>(offset >> 23) - (subnormal ? 23.0F : 0.0F);
  const auto m = std::bit_cast<float>((offset & 0x7fffff) + kRootHalf);
  const float s = (m - 1) / (m + 1);
  const float z = s * s;
  const float result =
      exponent * 0.693147181F + s * (2 + z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7 + z * (2.0F / 9)))));
  const float special = x == 0 ? -kInfinity : (x < 0 ? std::numeric_limits<float>::quiet_NaN() : x);
  return x > 0 && x < kInfinity ? result : special;
#endif
}

/// 1 / x to two units in the last place, which on the GPU is one instruction where a division is a dozen.
SENONE_HOST_DEVICE float Reciprocal(float x) {
#ifdef __CUDA_ARCH__
  return __fdividef(1.0F, x);
#else
  return 1 / x;
#endif
}

SENONE_HOST_DEVICE float Sigmoid(float x) { return Reciprocal(1 + Exp(-x)); }

SENONE_HOST_DEVICE float Tanh(float x) {
  // The formula with Exp cancels near zero, where the series takes over.
  const float z = x * x;
  const float near_zero = x * (1 + z * (-1.0F / 3 + z * (2.0F / 15 + z * (-17.0F / 315))));
  return z < 0.04F ? near_zero : 2 * Sigmoid(2 * x) - 1;
}

}  // namespace senone
