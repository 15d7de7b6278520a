#pragma once

#include <span>
#include <vector>

namespace senone {

/// Returns about size * to_rate / from_rate samples, with no delay; equal rates give an exact copy. Thread-safe.
/// To play audio `speed` times faster, pass its rate times `speed` as `from_rate`.
std::vector<float> Resample(std::span<const float> samples, double from_rate, double to_rate);

}  // namespace senone
