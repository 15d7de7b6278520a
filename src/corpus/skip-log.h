#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>

namespace senone {

/// Names and counts the utterances that a command leaves out, and fails the command if they are too many.
class SkipLog {
 public:
  static constexpr double kDefaultMaxShare = 0.1;

  explicit SkipLog(double max_share = kDefaultMaxShare) : max_share_(max_share) {}

  /// Prints `skipped KEY: reason` on standard error. Thread-safe.
  void Skip(std::string_view key, std::string_view reason);

  size_t Count() const { return count_; }

  /// Prints the count, if any were skipped. Throws if it is all of `total`, or more than the maximum share of it.
  void Finish(size_t total) const;

 private:
  double max_share_;
  std::atomic<size_t> count_ = 0;
};

}  // namespace senone
