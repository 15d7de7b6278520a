#pragma once

#include <functional>
#include <memory>
#include <span>

#include "cudamatrix/device.h"

namespace senone {

/// Adds up the matrices of several processes, its ranks, each with a device of its own. All must make the same calls in
/// the same order. Both are fit to capture.
class Collective {
 public:
  virtual ~Collective() = default;

  /// Replaces `x`, of floats or doubles without gaps, by its sum over the ranks. That follows all that is queued, and
  /// may run beside what is queued later.
  virtual void StartSum(TensorView x) = 0;
  /// Makes later work wait for all sums so far.
  virtual void AwaitSums() = 0;
};

/// Loads NCCL, and waits for all ranks. `broadcast` gives each rank the first one's bytes.
std::unique_ptr<Collective> NewNcclCollective(Device& gpu, int rank, int ranks,
                                              const std::function<void(std::span<char>)>& broadcast);

}  // namespace senone
