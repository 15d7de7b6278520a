#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

// Elementary functions of float and double without branches or library calls, either of which would stop the CPU
// launchers' loops from vectorising.

namespace senone::detail {

template <class Real>
struct FloatFormat {
  using Bits = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  static constexpr bool kSingle = sizeof(Real) == 4;
  static constexpr Bits kMantissaBits = std::numeric_limits<Real>::digits - 1;
  static constexpr Bits kBias = std::numeric_limits<Real>::max_exponent - 1;
  /// From here to twice this, floats are the integers, and their low bits count them.
  static constexpr Real kIntegers = static_cast<Real>(Bits{1} << kMantissaBits);
};

/// The sum of x^(k - kFirst) Coefficient(k) for k from kFirst to kLast.
template <double (*kCoefficient)(int), int kLast, int kFirst = 0, class Real>
inline Real Polynomial(Real x) {
  constexpr auto kOwn = static_cast<Real>(kCoefficient(kFirst));
  if constexpr (kFirst == kLast)
    return kOwn;
  else
    return kOwn + x * Polynomial<kCoefficient, kLast, kFirst + 1>(x);
}

constexpr double ExpCoefficient(int k) { return k == 0 ? 1 : ExpCoefficient(k - 1) / k; }
constexpr double SineCoefficient(int k) { return (k % 2 == 0 ? 1 : -1) * ExpCoefficient(2 * k + 1); }
constexpr double TwiceAtanhCoefficient(int k) { return 2.0 / (2 * k + 1); }

template <class Real>
inline Real SeriesExp(Real x) {
  using Format = FloatFormat<Real>;
  // Past these, the result is zero or infinite.
  constexpr Real kLowest = Format::kSingle ? -104 : -746;
  constexpr Real kHighest = Format::kSingle ? 89 : 710;
  // ln 2 in two parts, the first short enough for an exact product.
  constexpr double kLn2High = Format::kSingle ? 0.693359375 : 0.693147180369123816490;
  constexpr auto kLn2Low = static_cast<Real>(std::numbers::ln2_v<long double> - kLn2High);
  constexpr Real kRounder = Real{1.5} * Format::kIntegers;
  const auto power_of_two = [](Real n) {
    return std::bit_cast<Real>((std::bit_cast<typename Format::Bits>(n + kRounder) + Format::kBias)
                               << Format::kMantissaBits);
  };
  const Real floored = x < kLowest ? kLowest : x;
  const Real clamped = floored > kHighest ? kHighest : floored;
  const Real n = (clamped * std::numbers::log2e_v<Real> + kRounder) - kRounder;
  const Real rest = (clamped - n * static_cast<Real>(kLn2High)) - n * kLn2Low;
  // In halves, because 2^n alone can be out of range where the result is not.
  const Real half = (n * Real{0.5} + kRounder) - kRounder;
  return Polynomial<ExpCoefficient, Format::kSingle ? 7 : 13>(rest) * power_of_two(half) * power_of_two(n - half);
}

template <class Real>
inline Real SeriesLog(Real x) {
  using Format = FloatFormat<Real>;
  using Bits = typename Format::Bits;
  using Limits = std::numeric_limits<Real>;
  constexpr auto kRootHalf = std::bit_cast<Bits>(std::numbers::sqrt2_v<Real> / 2);
  const bool subnormal = x < Limits::min();
  // x = m 2^exponent with m between sqrt(1/2) and sqrt(2), where the series for atanh converges quickly.
  const Bits shifted = std::bit_cast<Bits>(std::fabs(subnormal ? x * Format::kIntegers : x)) +
                       (std::bit_cast<Bits>(Real{1}) - kRootHalf);
  const Real exponent = std::bit_cast<Real>(shifted >> Format::kMantissaBits | std::bit_cast<Bits>(Format::kIntegers)) -
                        (Format::kIntegers + Format::kBias) - (subnormal ? Real{Format::kMantissaBits} : Real{0});
  const auto m = std::bit_cast<Real>((shifted & ((Bits{1} << Format::kMantissaBits) - 1)) + kRootHalf);
  const Real s = (m - 1) / (m + 1);
  const Real result =
      exponent * std::numbers::ln2_v<Real> + s * Polynomial<TwiceAtanhCoefficient, Format::kSingle ? 4 : 10>(s * s);
  const Real special = x == 0 ? -Limits::infinity() : (x < 0 ? Limits::quiet_NaN() : x);
  return x > 0 && x < Limits::infinity() ? result : special;
}

/// For x between -pi / 2 and pi / 2.
template <class Real>
inline Real SeriesSine(Real x) {
  return x * Polynomial<SineCoefficient, FloatFormat<Real>::kSingle ? 6 : 10>(x * x);
}

}  // namespace senone::detail
