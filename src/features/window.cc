#include "src/features/window.h"

#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

/// `angle` goes from 0 to 2 pi along the frame.
double WindowAt(std::string_view type, double angle, double blackman) {
  if (type == "povey") return std::pow(0.5 - 0.5 * std::cos(angle), 0.85);
  if (type == "hanning") return 0.5 - 0.5 * std::cos(angle);
  if (type == "hamming") return 0.54 - 0.46 * std::cos(angle);
  if (type == "sine") return std::sin(angle / 2);
  if (type == "rectangular") return 1;
  if (type == "blackman") return blackman - 0.5 * std::cos(angle) + (0.5 - blackman) * std::cos(2 * angle);
  throw Error(fmt::format("the window '{}' is not povey, hanning, hamming, sine, rectangular or blackman", type));
}

}  // namespace

std::vector<float> MakeWindow(std::string_view type, int length, double blackman_coefficient) {
  std::vector<float> window(length);
  for (int i = 0; i < length; ++i) {
    window[i] = static_cast<float>(WindowAt(type, 2 * std::numbers::pi * i / (length - 1), blackman_coefficient));
  }
  return window;
}

}  // namespace senone
