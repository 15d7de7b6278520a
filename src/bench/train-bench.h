#pragma once

#include <cstdint>

#include "src/bench/workload.h"

namespace senone {

struct StepTime {
  double milliseconds;
  int64_t weights;
};

/// Times Trainer::Step on random data that is already on the device: the median of five timings that together take
/// about `seconds`. Throws if the loss is not finite, as the time would then mean nothing.
StepTime TimeWorkload(const Workload& workload, Device& device, ElementType precision, double seconds);

}  // namespace senone
