#pragma once

#include <array>
#include <cstdint>
#include <cstring>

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

/// Moves frames into lanes or out of them: `from` has `rows` by `cols` values, and `to` gets its transpose.
inline void Transpose(const float* from, int64_t from_stride, int64_t rows, int64_t cols, float* to,
                      int64_t to_stride) {
  using Four = float __attribute__((vector_size(4 * sizeof(float))));
  for (int64_t row = 0; row + 4 <= rows; row += 4) {
    for (int64_t col = 0; col + 4 <= cols; col += 4) {
      std::array<Four, 4> x;
      for (int i = 0; i < 4; ++i) std::memcpy(&x[i], from + (row + i) * from_stride + col, sizeof(Four));
      // Two perfect shuffles.
      for (int round = 0; round < 2; ++round) {
        x = {__builtin_shufflevector(x[0], x[2], 0, 4, 1, 5), __builtin_shufflevector(x[0], x[2], 2, 6, 3, 7),
             __builtin_shufflevector(x[1], x[3], 0, 4, 1, 5), __builtin_shufflevector(x[1], x[3], 2, 6, 3, 7)};
      }
      for (int i = 0; i < 4; ++i) std::memcpy(to + (col + i) * to_stride + row, &x[i], sizeof(Four));
    }
  }
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = row < rows / 4 * 4 ? cols / 4 * 4 : 0; col < cols; ++col)
      to[col * to_stride + row] = from[row * from_stride + col];
  }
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
