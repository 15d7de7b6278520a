#include "src/features/power-spectrum.h"

#include <numbers>

namespace senone {

PowerSpectrum::PowerSpectrum(int size) : roots_(size), places_(size / 2) {
  for (int k = 0; k < size; ++k) roots_[k] = Complex(std::polar(1.0, -2 * std::numbers::pi * k / size));
  for (int rest = NumBins(); rest > 1; rest /= radices_.back()) {
    int radix = rest % 4 == 0 ? 4 : 2;
    while (rest % radix != 0) ++radix;
    radices_.push_back(radix);
  }
  for (int bin = 0; bin < NumBins(); ++bin) {
    int digits = bin;
    for (const int radix : radices_) {
      places_[bin] = places_[bin] * radix + digits % radix;
      digits /= radix;
    }
  }
}

}  // namespace senone
