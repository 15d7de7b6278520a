#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/ops/rearrange.h"

namespace senone {

/// The different numbers of utterances that speakers have. PLDA's coefficients depend only on that number and on the
/// dimension's variance, so a small table holds them all.
class CountClasses {
 public:
  explicit CountClasses(std::vector<int32_t> counts) : counts_(std::move(counts)) {
    std::ranges::sort(counts_);
    counts_.erase(std::unique(counts_.begin(), counts_.end()), counts_.end());
  }

  int64_t Size() const { return std::ssize(counts_); }

  /// The class of each of `counts`, which must be among those that made this.
  RowIndices Of(Device& device, std::span<const int32_t> counts) const {
    std::vector<int32_t> classes;
    for (const int32_t count : counts) classes.push_back(std::ranges::lower_bound(counts_, count) - counts_.begin());
    return {device, classes};
  }

  /// A row for each class and a column for each value of `psi`.
  CuMatrix<double> Table(Device& device, std::span<const double> psi,
                         const std::function<double(double count, double psi)>& coefficient) const {
    std::vector<double> values;
    for (const int32_t count : counts_) {
      for (const double variance : psi) values.push_back(coefficient(count, variance));
    }
    return {device, Size(), std::ssize(psi), values};
  }

 private:
  std::vector<int32_t> counts_;
};

/// What is left of a speaker's variance `psi` once `count` of their utterances have been seen. Their expected position
/// is then this times `count` times the utterances' mean.
inline double PosteriorVariance(double count, double psi) { return psi / (count * psi + 1); }

}  // namespace senone
