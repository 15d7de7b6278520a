#pragma once

#include <vector>

namespace senone {

/// One channel of sound. Full scale is [-1, 1].
struct Audio {
  std::vector<float> samples;
  int sample_rate = 0;

  double Seconds() const { return static_cast<double>(samples.size()) / sample_rate; }
};

}  // namespace senone
