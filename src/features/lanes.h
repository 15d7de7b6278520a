#pragma once

#include <array>

// Features are computed for several frames at once, one in each lane of a vector. Every step is then the same
// arithmetic on whole vectors. The steps are inline, so that ParallelFor compiles them for each instruction set.

namespace senone {

inline constexpr int kLanes = 16;

struct alignas(kLanes * sizeof(float)) Lanes : std::array<float, kLanes> {};

template <class Body>
void ForEachLane(const Body& body) {
#pragma omp simd
  for (int lane = 0; lane < kLanes; ++lane) body(lane);
}

/// The sum of `weights[i]` times `x[i]`.
template <class Weights>
Lanes WeightedSum(const Weights& weights, const Lanes* x) {
  Lanes sum{};
  for (const float weight : weights) {
    ForEachLane([&](int lane) { sum[lane] += weight * (*x)[lane]; });
    ++x;
  }
  return sum;
}

}  // namespace senone
