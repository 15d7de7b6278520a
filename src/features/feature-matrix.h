#pragma once

#include <cstdint>
#include <vector>

namespace senone {

/// The features of one utterance in host memory: a row per frame, row-major with no padding.
struct FeatureMatrix {
  int64_t rows = 0;
  int64_t cols = 0;
  std::vector<float> values;
};

}  // namespace senone
