#pragma once

#include "nnet/components/depthwise-operands.h"
#include "nnet/components/utterance-tiles.cuh"

// A block holds a tile of frames in shared memory. Each lane takes two columns, and each warp some frames or some taps.

namespace senone::detail {

struct Depthwise {
  static constexpr int kRows = 64;
  static constexpr int kCols = 2 * kWarpSize;
  static constexpr int kTaps = 32;
  static constexpr int kWarps = kBlockThreads / kWarpSize;
  using Tile = UtteranceTile<kRows>;
  using Row = float2[kWarpSize];

  __device__ __forceinline__ static int FirstCol() { return static_cast<int>(blockIdx.y) * kCols; }

  /// Zeros stand for frames outside the utterance. A row's stride has room for an odd column's partner.
  template <int kCount, class T>
  __device__ __forceinline__ static void Load(Row (&to)[kCount], const MatrixRows<const T>& from, RowSpan utterance,
                                              int first) {
    const int col = FirstCol() + 2 * Lane();
#pragma unroll
    for (int base = 0; base < kCount; base += kWarps) {
      const int row = first + base + Warp();
      const bool is_real = row >= utterance.begin && row < utterance.end && col < from.cols;
      const Pack<T, 2> pair = is_real ? LoadPack<2>(from[row] + col) : Pack<T, 2>{};
      to[base + Warp()][Lane()] = {pair.Get(0), pair.Get(1)};
    }
  }

  /// sums[i] += the sum over j below 8 of factors[j] x[i + j].
  template <int kSums>
  __device__ __forceinline__ static void Correlate(float2 (&sums)[kSums], const Row* factors, const Row* x) {
    float2 window[kSums + 7];
#pragma unroll
    for (int i = 0; i < kSums + 7; ++i) window[i] = x[i][Lane()];
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      const float2 factor = factors[j][Lane()];
#pragma unroll
      for (int i = 0; i < kSums; ++i) {
        sums[i].x += factor.x * window[i + j].x;
        sums[i].y += factor.y * window[i + j].y;
      }
    }
  }
};

template <class T>
__global__ void __launch_bounds__(kBlockThreads) DepthwiseFilterKernel(const DepthwiseFilter<T> o) {
  using D = Depthwise;
  constexpr int kOwnRows = D::kRows / D::kWarps;
  __shared__ D::Row x[D::kRows + D::kTaps], weights[D::kTaps];
  AwaitEarlierKernels();
  const int number = static_cast<int>(blockIdx.x);
  const auto tile = D::Tile::Find(o.frames, number);
  D::Tile::ClearPadding(o.frames, o.rows, number, o.y.data + D::FirstCol(), o.y.stride,
                        Min(D::kCols, o.y.cols - D::FirstCol()));
  if (tile.utterance.size() == 0) return;
  const int col = D::FirstCol() + 2 * Lane();
  float2 sums[kOwnRows]{};
  for (int first_tap = 0; first_tap < o.width; first_tap += D::kTaps) {
    __syncthreads();
    D::Load(x, o.x, tile.utterance, tile.first + first_tap - o.left);
#pragma unroll
    for (int i = 0; i < D::kTaps / D::kWarps; ++i) {
      const int tap = Warp() * (D::kTaps / D::kWarps) + i;
      const auto weight = [&](int own) {
        return first_tap + tap < o.width && own < o.x.cols ? o.Weight(own, first_tap + tap) : 0;
      };
      weights[tap][Lane()] = {weight(col), weight(col + 1)};
    }
    __syncthreads();
    for (int tap = 0; tap < Min(D::kTaps, o.width - first_tap); tap += 8)
      D::Correlate(sums, weights + tap, x + Warp() * kOwnRows + tap);
  }
#pragma unroll
  for (int i = 0; i < kOwnRows; ++i) {
    const int row = tile.first + Warp() * kOwnRows + i;
    if (row < tile.utterance.end && col < o.y.cols) StorePack<2>(o.y[row] + col, {sums[i].x, sums[i].y});
  }
}

/// The grid counts parts, tiles of columns and tiles of taps.
template <class T>
__global__ void __launch_bounds__(kBlockThreads) DepthwiseCorrelationKernel(const DepthwiseCorrelation<T> o) {
  using D = Depthwise;
  constexpr int kOwnTaps = D::kTaps / D::kWarps;
  __shared__ D::Row x[D::kRows + D::kTaps], dy[D::kRows];
  AwaitEarlierKernels();
  const int first_tap = static_cast<int>(blockIdx.z) * D::kTaps;
  const int own_tap = first_tap + Warp() * kOwnTaps;
  float2 sums[kOwnTaps]{};
  for (int number = static_cast<int>(blockIdx.x); number < D::Tile::Numbers(o.frames, o.rows); number += o.num_parts) {
    const auto tile = D::Tile::Find(o.frames, number);
    if (tile.utterance.size() == 0) continue;
    __syncthreads();
    D::Load(x, o.x, tile.utterance, tile.first + first_tap - o.left);
    D::Load(dy, o.dy, tile.utterance, tile.first);
    __syncthreads();
    for (int row = 0; row < D::kRows && own_tap < o.width; row += 8)
      D::Correlate(sums, dy + row, x + Warp() * kOwnTaps + row);
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int col = D::FirstCol() + 2 * Lane() + half;
    float own[kOwnTaps];
#pragma unroll
    for (int i = 0; i < kOwnTaps; ++i) own[i] = own_tap + i >= o.width ? 0 : half == 0 ? sums[i].x : sums[i].y;
    if (col < o.x.cols && own_tap < o.weight_stride)
      StorePack<kOwnTaps>(o.parts[blockIdx.x] + int64_t{col} * o.weight_stride + own_tap, own);
  }
}

template <class T>
void RunOnGpu(const Device& device, const DepthwiseFilter<T>& o) {
  static const KernelLauncher kLaunch(DepthwiseFilterKernel<T>);
  kLaunch("Depthwise", device, dim3(Depthwise::Tile::Numbers(o.frames, o.rows), CeilDiv(o.x.cols, Depthwise::kCols)),
          kBlockThreads, o);
}

template <class T>
void RunOnGpu(const Device& device, const DepthwiseCorrelation<T>& o) {
  static const KernelLauncher kLaunch(DepthwiseCorrelationKernel<T>);
  kLaunch("Depthwise", device,
          dim3(o.num_parts, CeilDiv(o.x.cols, Depthwise::kCols), CeilDiv(o.weight_stride, Depthwise::kTaps)),
          kBlockThreads, o);
}

}  // namespace senone::detail
