#pragma once

#include <string_view>
#include <vector>

namespace senone {

/// Throws unless `type` is povey, hanning, hamming, sine, rectangular or blackman.
std::vector<float> MakeWindow(std::string_view type, int length, double blackman_coefficient);

}  // namespace senone
