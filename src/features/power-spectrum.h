#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "src/features/lanes.h"

namespace senone {

/// The squared Fourier transforms of a real signal in each lane.
///
/// Speech has bins 100 dB below its loudest, where a float transform gives mostly its own rounding. To agree with Kaldi
/// there, a power of two takes the algorithm that Kaldi does, split radix with rotations of three products, and so
/// rounds alike. No library's transform does that.
class PowerSpectrum {
 public:
  /// `size` is even.
  explicit PowerSpectrum(int size);

  /// From 0 Hz up to, but without, the Nyquist frequency.
  int NumBins() const { return static_cast<int>(places_.size()); }

  /// Overwrites `signal`. `power` has room for as many values as `signal`, and its first NumBins() are the result.
  void Compute(std::span<Lanes> signal, std::span<Lanes> power) const {
    // Pairs of samples are the points of a complex signal of half the size.
    for (const auto [first, radix, count, root_stride] : steps_) {
      for (int i = 0, root = 0; i < count; ++i, root += root_stride) {
        const Points points{signal.data() + 2L * (first + i), count};
        if (radix == kSplit) {
          SplitButterfly(points, root);
        } else if (radix == 2 && count == 1) {
          LastButterfly(points);
        } else {
          AnyButterfly(points, radix, root, {power.data(), 1});
        }
      }
    }
    const Points points{signal.data(), 1};
    for (int bin = 0; bin < NumBins(); ++bin) {
      const int own = places_[bin];
      const int mirror = places_[bin == 0 ? 0 : NumBins() - bin];
      const Complex root = joining_roots_[bin];
      ForEachLane([&](int lane) {
        const Complex a = points.Get(own, lane);
        const Complex b = std::conj(points.Get(mirror, lane));
        power[bin][lane] = 0.25F * std::norm(a + b + root * TimesMinusI(a - b));
      });
    }
  }

 private:
  using Complex = std::complex<float>;

  /// The radix that stands for a split into a half and two quarters.
  static constexpr int kSplit = 4;

  /// `count` butterflies, which divide the transform of `radix` times that many points into smaller ones, in place.
  struct Step {
    int first;
    int radix;
    int count;
    int root_stride;
  };

  /// Every `stride`th point, each with its real part and then its imaginary part.
  struct Points {
    Lanes* parts;
    int64_t stride;

    Complex Get(int i, int lane) const { return {parts[2 * stride * i][lane], parts[2 * stride * i + 1][lane]}; }
    void Set(int i, int lane, Complex value) const {
      parts[2 * stride * i][lane] = value.real();
      parts[2 * stride * i + 1][lane] = value.imag();
    }
  };

  /// Multiplies by a root with three products.
  struct Rotation {
    Complex root;

    Complex operator()(Complex x) const {
      const float shared = root.real() * (x.real() + x.imag());
      return {shared - (root.real() + root.imag()) * x.imag(), shared - (root.real() - root.imag()) * x.real()};
    }
  };

  static Complex TimesMinusI(Complex x) { return {x.imag(), -x.real()}; }
  static Complex EighthTurn(Complex x) { return std::numbers::sqrt2_v<float> / 2 * (x + TimesMinusI(x)); }

  /// Appends the steps for a span and all its parts.
  void Plan(int first, int span, bool split);

  static void LastButterfly(Points x) {
    ForEachLane([=](int lane) {
      const Complex a = x.Get(0, lane);
      const Complex b = x.Get(1, lane);
      x.Set(0, lane, a + b);
      x.Set(1, lane, a - b);
    });
  }

  void SplitButterfly(Points x, int64_t root) const {
    const auto run = [x](auto turn_once, auto turn_thrice) {
      ForEachLane([=](int lane) {
        const Complex even = x.Get(0, lane) - x.Get(2, lane);
        const Complex odd = TimesMinusI(x.Get(1, lane) - x.Get(3, lane));
        x.Set(0, lane, x.Get(0, lane) + x.Get(2, lane));
        x.Set(1, lane, x.Get(1, lane) + x.Get(3, lane));
        x.Set(2, lane, turn_once(even + odd));
        x.Set(3, lane, turn_thrice(even - odd));
      });
    };
    if (root == 0) {
      run([](Complex y) { return y; }, [](Complex y) { return y; });
    } else if (8 * root == std::ssize(roots_)) {
      run([](Complex y) { return EighthTurn(y); }, [](Complex y) { return TimesMinusI(EighthTurn(y)); });
    } else {
      run(Rotation{roots_[root]}, Rotation{roots_[3 * root]});
    }
  }

  /// Replaces `radix` points with their transform, whose term k is then multiplied by `root` to the power k.
  void AnyButterfly(Points x, int radix, int root, Points copy) const {
    const int size = 2 * NumBins();
    for (int i = 0; i < radix; ++i) ForEachLane([=](int lane) { copy.Set(i, lane, x.Get(i, lane)); });
    for (int k = 0, stride = 0; k < radix; ++k, stride += size / radix) {
      std::array<Lanes, 2> parts{};
      const Points sum{parts.data(), 1};
      for (int i = 0, index = k * root; i < radix; ++i, index += index + stride < size ? stride : stride - size) {
        const Complex factor = roots_[index];
        ForEachLane([=](int lane) { sum.Set(0, lane, sum.Get(0, lane) + factor * copy.Get(i, lane)); });
      }
      ForEachLane([=](int lane) { x.Set(k, lane, sum.Get(0, lane)); });
    }
  }

  std::vector<Step> steps_;
  /// exp(-2 pi i k / size).
  std::vector<Complex> roots_;
  /// The same as running products, as Kaldi has them, to join the transforms of the even and the odd samples.
  std::vector<Complex> joining_roots_;
  /// Where the steps leave each term.
  std::vector<int> places_;
};

}  // namespace senone
