#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "src/speakers/backend/back-end.h"

// The textbook's formulas, one trial at a time.

namespace senone::plain {

using Values = std::vector<double>;

inline Values Widen(std::span<const float> x) { return {x.begin(), x.end()}; }

inline double Dot(const Values& x, const Values& y) { return std::inner_product(x.begin(), x.end(), y.begin(), 0.0); }

inline double Cosine(const Values& x, const Values& y) { return Dot(x, y) / std::sqrt(Dot(x, x) * Dot(y, y)); }

inline Values Affine(const HostMatrix<double>& transform, const Values& mean, Values x) {
  for (size_t i = 0; i < x.size(); ++i) x[i] -= mean[i];
  Values y;
  for (int64_t row = 0; row < transform.rows; ++row) {
    y.push_back(std::inner_product(x.begin(), x.end(), &transform.values[row * transform.cols], 0.0));
  }
  return transform.rows == 0 ? x : y;
}

inline Values InPldaSpace(const BackEnd& back_end, Values x, double count) {
  x = Affine(back_end.projection.transform, back_end.projection.mean, x);
  const double root_mean_square = std::sqrt(Dot(x, x) / x.size());
  for (double& value : x) value /= root_mean_square;
  x = Affine(back_end.plda.transform, back_end.plda.mean, x);
  double squares = 0;
  for (size_t i = 0; i < x.size(); ++i) squares += x[i] * x[i] / (back_end.plda.psi[i] + 1 / count);
  for (double& value : x) value *= std::sqrt(x.size() / squares);
  return x;
}

inline double LogLikelihoodRatio(const Values& psi, const Values& enrolment, double count, const Values& test) {
  const auto log_density = [](double x, double variance) { return -(x * x / variance + std::log(variance)) / 2; };
  double ratio = 0;
  for (size_t i = 0; i < psi.size(); ++i) {
    const double mean = enrolment[i] * count * psi[i] / (count * psi[i] + 1);
    ratio += log_density(test[i] - mean, 1 + psi[i] / (count * psi[i] + 1)) - log_density(test[i], 1 + psi[i]);
  }
  return ratio;
}

inline double StandardScore(double score, Values cohort_scores, size_t top) {
  std::ranges::sort(cohort_scores, std::greater());
  cohort_scores.resize(std::min(top, cohort_scores.size()));
  const double mean = std::reduce(cohort_scores.begin(), cohort_scores.end()) / cohort_scores.size();
  for (double& value : cohort_scores) value -= mean;
  return (score - mean) / std::sqrt(Dot(cohort_scores, cohort_scores) / cohort_scores.size());
}

}  // namespace senone::plain
