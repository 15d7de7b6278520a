#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace senone {

/// Says which runs of some work to time, and averages their times. Samples start close together and spread out, so
/// each is weighted by the runs that it stands for.
class Sampler {
 public:
  /// For a run that also loads kernels or uploads a graph: it counts only if no other run is timed.
  static constexpr double kColdWeight = 1e-12;

  /// Runs are numbered from 1. Without this call, samples start at the first run.
  void Schedule(int64_t next_run, int64_t gap) {
    next_run_ = next_run;
    gap_ = gap;
  }

  bool IsDue(int64_t run) const { return run >= next_run_; }

  /// Notes that `run` is being timed, and gives its weight.
  double Take(int64_t run, int64_t longest_gap) {
    gap_ = std::min(gap_, longest_gap);
    next_run_ = run + gap_;
    gap_ *= 2;
    return static_cast<double>(run - std::exchange(latest_run_, run));
  }

  /// `seconds` has the times of the work's parts, as many in every sample.
  void Add(double weight, std::span<const double> seconds) {
    sums_.resize(seconds.size());
    for (size_t part = 0; part < sums_.size(); ++part) sums_[part] += weight * seconds[part];
    weight_ += weight;
  }

  bool HasSample() const { return weight_ > 0; }
  bool HasWarmSample() const { return weight_ >= 1; }
  double Mean(size_t part = 0) const { return part < sums_.size() ? sums_[part] / weight_ : 0; }

 private:
  int64_t next_run_ = 1;
  int64_t gap_ = 1;
  int64_t latest_run_ = 0;
  double weight_ = 0;
  std::vector<double> sums_;
};

}  // namespace senone
