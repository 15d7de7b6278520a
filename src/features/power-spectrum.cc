#include "src/features/power-spectrum.h"

#include <bit>

namespace senone {
namespace {

int LeastFactor(int number) {
  int factor = 2;
  while (number % factor != 0) ++factor;
  return factor;
}

}  // namespace

PowerSpectrum::PowerSpectrum(int size) : roots_(size), joining_roots_(size / 2, 1), places_(size / 2) {
  for (int k = 0; k < size; ++k) roots_[k] = std::polar(1.0F, static_cast<float>(-2 * std::numbers::pi * k / size));
  for (int k = 1; 2 * k <= NumBins(); ++k) {
    joining_roots_[k] = joining_roots_[k - 1] * roots_[1];
    if (2 * k < NumBins()) joining_roots_[NumBins() - k] = -std::conj(joining_roots_[k]);
  }
  for (int bin = 0; bin < NumBins(); ++bin) {
    // Its digits in reverse.
    for (int rest = NumBins(), digits = bin; rest > 1; rest /= LeastFactor(rest)) {
      places_[bin] = places_[bin] * LeastFactor(rest) + digits % LeastFactor(rest);
      digits /= LeastFactor(rest);
    }
  }
  Plan(0, NumBins(), std::has_single_bit<unsigned>(size));
}

void PowerSpectrum::Plan(int first, int span, bool split) {
  if (span == 1) return;
  const int radix = split && span >= kSplit ? kSplit : LeastFactor(span);
  const int part = span / radix;
  steps_.push_back({first, radix, part, 2 * NumBins() / span});
  const int joined_parts = radix == kSplit ? 2 : 1;
  Plan(first, joined_parts * part, split);
  for (int i = joined_parts; i < radix; ++i) Plan(first + i * part, part, split);
}

}  // namespace senone
