#pragma once

#include <algorithm>
#include <complex>
#include <span>
#include <vector>

#include "src/features/lanes.h"

namespace senone {

/// The squared Fourier transforms of a real signal in each lane. A library's transform takes one signal at a time, or
/// fixes its instruction set when it is compiled.
class PowerSpectrum {
 public:
  /// `size` is even.
  explicit PowerSpectrum(int size);

  /// From 0 Hz up to, but without, the Nyquist frequency.
  int NumBins() const { return static_cast<int>(places_.size()); }

  /// Overwrites `signal`. `power` has room for as many values as `signal`, and its first NumBins() are the result.
  void Compute(std::span<Lanes> signal, std::span<Lanes> power) const {
    // Pairs of samples are the points of a complex signal of half the size.
    int span = NumBins();
    for (const int radix : radices_) {
      const int step = span / radix;
      for (int first = 0; first < NumBins(); first += span) {
        for (int i = 0; i < step; ++i) {
          const Points points{signal.data() + 2L * (first + i), step};
          const int turn = i * (2 * NumBins() / span);
          radix == 4 ? ButterflyOfFour(points, turn) : Butterfly(points, radix, turn, {power.data(), 1});
        }
      }
      span = step;
    }
    const Points points{signal.data(), 1};
    for (int bin = 0; bin < NumBins(); ++bin) {
      const int own = places_[bin];
      const int mirror = places_[bin == 0 ? 0 : NumBins() - bin];
      const Complex root = roots_[bin];
      ForEachLane([&](int lane) {
        const Complex a = points.Get(own, lane);
        const Complex b = std::conj(points.Get(mirror, lane));
        power[bin][lane] = 0.25F * std::norm(a + b + root * TimesMinusI(a - b));
      });
    }
  }

 private:
  using Complex = std::complex<float>;

  /// Every `step`th point, each with its real part and then its imaginary part.
  struct Points {
    Lanes* parts;
    int64_t step;

    Complex Get(int i, int lane) const { return {parts[2 * step * i][lane], parts[2 * step * i + 1][lane]}; }
    void Set(int i, int lane, Complex value) const {
      parts[2 * step * i][lane] = value.real();
      parts[2 * step * i + 1][lane] = value.imag();
    }
  };

  static Complex TimesMinusI(Complex x) { return {x.imag(), -x.real()}; }

  void ButterflyOfFour(Points x, int64_t turn) const {
    const Complex first = roots_[turn];
    const Complex second = roots_[2 * turn];
    const Complex third = roots_[3 * turn];
    ForEachLane([=](int lane) {
      const Complex even_sum = x.Get(0, lane) + x.Get(2, lane);
      const Complex even_difference = x.Get(0, lane) - x.Get(2, lane);
      const Complex odd_sum = x.Get(1, lane) + x.Get(3, lane);
      const Complex odd_difference = TimesMinusI(x.Get(1, lane) - x.Get(3, lane));
      x.Set(0, lane, even_sum + odd_sum);
      x.Set(1, lane, (even_difference + odd_difference) * first);
      x.Set(2, lane, (even_sum - odd_sum) * second);
      x.Set(3, lane, (even_difference - odd_difference) * third);
    });
  }

  /// Replaces `radix` points with their transform, whose term k is then turned by root k `turn`.
  void Butterfly(Points x, int radix, int turn, Points copy) const {
    const int size = 2 * NumBins();
    for (int i = 0; i < radix; ++i) ForEachLane([=](int lane) { copy.Set(i, lane, x.Get(i, lane)); });
    for (int k = 0, stride = 0; k < radix; ++k, stride += size / radix) {
      std::array<Lanes, 2> parts{};
      const Points sum{parts.data(), 1};
      for (int i = 0, index = k * turn; i < radix; ++i, index += index + stride < size ? stride : stride - size) {
        const Complex root = roots_[index];
        ForEachLane([=](int lane) { sum.Set(0, lane, sum.Get(0, lane) + root * copy.Get(i, lane)); });
      }
      ForEachLane([=](int lane) { x.Set(k, lane, sum.Get(0, lane)); });
    }
  }

  /// The factors of NumBins().
  std::vector<int> radices_;
  /// exp(-2 pi i k / size).
  std::vector<Complex> roots_;
  /// Where the butterflies leave each term.
  std::vector<int> places_;
};

}  // namespace senone
