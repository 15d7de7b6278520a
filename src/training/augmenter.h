#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>

#include "src/training/versions.h"

namespace senone {

/// Computes the deferred versions of examples, in their order, on other threads while training begins.
class Augmenter {
 public:
  /// It starts at once. The examples, the versions and the store must outlive it.
  Augmenter(const Examples& examples, const Versions& versions, FrontEnd front_end, FeatureStore& store);

  /// Returns once the first `count` examples have all their versions. Throws if their audio can no longer be read.
  void WaitFor(size_t count) const;

 private:
  void Run(const std::stop_token& stop);
  void Augment(const Example& example) const;

  const Examples& examples_;
  const Versions& versions_;
  FrontEnd front_end_;
  FeatureStore& store_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  size_t done_ = 0;
  std::exception_ptr failure_;
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace senone
