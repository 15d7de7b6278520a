#pragma once

#include <cstdint>

#include "cudamatrix/packed/cu-packed-matrix.h"

namespace senone {

/// The mean and covariance of rows that arrive in batches, of float or double. A batch is centred before it is
/// squared, and the totals are doubles, so neither a mean far from zero nor a long stream costs accuracy. Adding and
/// merging do not wait for the device.
class CovarianceAccumulator {
 public:
  CovarianceAccumulator(Device& device, int64_t dim);

  int64_t dim() const { return mean_.size(); }
  /// How many rows it has seen.
  int64_t count() const { return count_; }
  /// Zero before the first row.
  VectorView<const double> mean() const { return mean_; }
  /// The sum of (x - mean)(x - mean)' over the rows.
  const CuSpMatrix<double>& scatter() const { return scatter_; }

  void Add(ConstTensorView rows);
  /// Adds the rows that `other` has seen.
  void Merge(const CovarianceAccumulator& other);

  /// covariance = scatter / count, the estimate of maximum likelihood. Throws before the first row.
  template <class T>
  void GetCovariance(CuSpMatrix<T>& covariance) const;

 private:
  template <class T>
  void AddBatch(MatrixView<const T> rows);

  int64_t count_ = 0;
  CuSpMatrix<double> scatter_;
  CuVector<double> mean_;
};

}  // namespace senone
