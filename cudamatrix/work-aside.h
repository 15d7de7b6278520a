#pragma once

#include "cudamatrix/device.h"
#include "cudamatrix/error.h"

namespace senone {

/// Counts calls of Device::RunAside. At its end it awaits what still runs, which would otherwise outlive its buffers.
struct WorkAside {
  ~WorkAside() {
    while (jobs > 0) {
      try {
        AwaitOldest();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first error is the one to report.
      }
    }
  }

  void AwaitOldest() {
    --jobs;
    device.AwaitAside();
  }

  Device& device;
  int jobs = 0;
};

}  // namespace senone
