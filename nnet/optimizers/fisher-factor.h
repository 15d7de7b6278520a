#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/packed/cu-packed-matrix.h"
#include "nnet/training-state.h"

namespace senone {

/// An online estimate F = R' diag(d) R + rho I of the scatter of some vectors, where R has a few orthonormal rows. It
/// follows Povey, Zhang and Khudanpur, "Parallel training of DNNs with natural gradient and parameter averaging", 2015.
/// The inverse of F, smoothed, is a multiple of I - W'W.
class FisherFactor {
 public:
  static constexpr int64_t kMaxRank = 32;
  /// Makes values the same on all ranks. It is null if there is one.
  using Agree = std::function<void(MatrixView<float>)>;

  /// `dim` is at least 2. F starts as a tiny multiple of the identity.
  FisherFactor(Device& device, int64_t dim);
  FisherFactor(const FisherFactor&) = delete;
  FisherFactor& operator=(const FisherFactor&) = delete;
  ~FisherFactor();

  int64_t dim() const { return rows_.cols(); }
  MatrixView<const float> W() const { return Block(kW); }
  /// On the device: what gives the vectors their old length, on average, after I - W'W.
  const double* Gain() const { return mix_.data() + mix_.size() - 1; }

  /// Where the caller puts the sums of squares down the columns of the vectors that it is about to show.
  MatrixView<float> Squares() const { return squares_; }
  /// Queues a step of power iteration towards the scatter of the rows of `x`, and sends the host a small eigenproblem.
  /// `scratch` holds kMaxRank values for each row and each column of `x`.
  void Observe(MatrixView<const float> x, float* scratch, const Agree& agree = nullptr);
  /// Solves that problem, if there is one, and queues the change of F. Values that were not finite change nothing.
  void Refresh();
  /// Drops that problem instead.
  void Forget() { has_problem_ = false; }
  void AddTo(const std::string& prefix, TrainingState& state);

 private:
  /// Of `rows_`. The last is the part of the next iteration that is known already: R F, times the old F's share.
  enum BlockName : uint8_t { kR, kW, kRemembered, kBlocks };

  MatrixView<float> Block(BlockName block) const { return rows_.RowRange(block * rank_, rank_); }
  /// Sets the host's copy of `mix_`, from the eigenvalues and eigenvectors of Y Y' and the trace of the new scatter.
  void Solve(std::span<const double> values, MatrixView<const double> vectors, double trace);

  int64_t rank_;
  double trace_;
  CuMatrix<float> rows_;
  CuVector<float> squares_;
  /// R times the new scatter.
  CuMatrix<double> y_;
  CuSpMatrix<double> gram_;
  /// The matrix that turns Y into the next `rows_`, then the gain.
  CuVector<double> mix_;
  CuMatrix<double> next_rows_;

  MemoryPool::Block staging_;
  VectorView<double> host_mix_;
  VectorView<double> host_gram_;
  VectorView<float> host_squares_;
  std::unique_ptr<Event> sent_;
  bool has_problem_ = false;
};

}  // namespace senone
