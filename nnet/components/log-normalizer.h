#pragma once

#include "cudamatrix/scalar-math.h"

namespace senone {

/// The normaliser of a row's softmax. Its two parts stay apart, so that large values lose no precision.
struct LogNormalizer {
  float largest;
  float log_sum;

  template <class Team, class T>
  SENONE_HOST_DEVICE static LogNormalizer Of(const Team& team, const T* row, int size) {
    return Of(team, row, size, [](int, float x) { return x; });
  }

  /// Of the values `score(col, x)`.
  template <class Team, class T, class Score>
  SENONE_HOST_DEVICE static LogNormalizer Of(const Team& team, const T* row, int size, const Score& score) {
    const float top = team.Max(size, score, row);
    return {top, Log(team.Sum(size, [=](int col, float x) { return Exp(score(col, x) - top); }, row))};
  }

  SENONE_HOST_DEVICE float LogSoftmax(float x) const { return x - largest - log_sum; }
  SENONE_HOST_DEVICE float Softmax(float x) const { return Exp(LogSoftmax(x)); }
};

}  // namespace senone
