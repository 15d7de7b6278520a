#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "cudamatrix/cpu/series.h"
#include "cudamatrix/host-device.h"

// Scalar functions for functors, on either device.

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

/// Max, for a floor that is not NaN. From Ampere on it is one instruction instead of two.
SENONE_HOST_DEVICE float AtLeast(float x, float floor) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(x) : "f"(floor));
  return x;
#else
  return Max(x, floor);
#endif
}

template <class T>
SENONE_HOST_DEVICE constexpr T Min(T a, T b) {
  return b < a ? b : a;
}

SENONE_HOST_DEVICE bool IsFinite(float x) { return std::fabs(x) < kInfinity; }

/// To a few units in the last place, for float and double.
template <class Real>
SENONE_HOST_DEVICE Real PreciseExp(Real x) {
#ifdef __CUDA_ARCH__
  return std::exp(x);
#else
  return detail::SeriesExp(x);
#endif
}

template <class Real>
SENONE_HOST_DEVICE Real PreciseLog(Real x) {
#ifdef __CUDA_ARCH__
  return std::log(x);
#else
  return detail::SeriesLog(x);
#endif
}

/// log(1 + x), which keeps the digits of a small x.
template <class Real>
SENONE_HOST_DEVICE Real LogOnePlus(Real x) {
#ifdef __CUDA_ARCH__
  return std::log1p(x);
#else
  const Real sum = 1 + x;
  const Real lost = (x - (sum - 1)) / sum;
  return detail::SeriesLog(sum) + (std::fabs(x) < 1 ? lost : 0);
#endif
}

/// On the GPU, Exp, Log and Reciprocal are one instruction each, good to about six digits.
SENONE_HOST_DEVICE float Exp(float x) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x * 1.44269504F));
  return x;
#else
  return PreciseExp(x);
#endif
}

SENONE_HOST_DEVICE float Log(float x) {
#ifdef __CUDA_ARCH__
  return __logf(x);
#else
  return PreciseLog(x);
#endif
}

SENONE_HOST_DEVICE double Exp(double x) { return PreciseExp(x); }
SENONE_HOST_DEVICE double Log(double x) { return PreciseLog(x); }

SENONE_HOST_DEVICE float Reciprocal(float x) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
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
