#pragma once

#include <functional>

#include "cudamatrix/device.h"

namespace senone {

/// The wall time of one call of `work`, in calls that follow each other without a wait: the median of five timings
/// that take about `seconds` together, after `warm_up` calls.
double SecondsPerCall(Device& device, int64_t warm_up, double seconds, const std::function<void()>& work);

}  // namespace senone
