#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace senone {

/// The features of one utterance in host memory: a row per frame, row-major with no padding.
struct FeatureMatrix {
  int64_t rows = 0;
  int64_t cols = 0;
  std::vector<float> values;
};

/// Takes from each row the mean of the `window` rows around it, or of the nearest such window that fits, as Kaldi's
/// apply-cmvn-sliding does when centred.
void SubtractSlidingMean(int64_t window, FeatureMatrix& features);

void KeepRows(const std::vector<bool>& kept, FeatureMatrix& features);

/// Fills the rest of `values` with copies of the first `filled`.
void RepeatToFill(std::span<float> values, size_t filled);

}  // namespace senone
