#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cudamatrix/launch/gpu-support.cuh"
#include "cudamatrix/launch/operands.h"
#include "cudamatrix/scalar-math.h"

// A thread owns N neighbouring columns and walks down the rows. So per-column values are loaded once, and column sums
// stay in registers.

namespace senone::detail {

inline constexpr int kSweepThreads = 256;

/// A thread's registers for one operand: N columns of kDepth rows.
template <class Operand, int N, int kDepth, bool kInMemory = Operand::kInMemory>
class GpuCursor {
 public:
  __device__ __forceinline__ GpuCursor(const Operand& operand, int64_t segment, int64_t col)
      : operand_(operand), col_(col) {
    if constexpr (!Operand::kVariesByRow) new (&slots_[0].row) Row(operand.Open({0, segment}));
  }
  __device__ __forceinline__ void Fetch(int slot, Place place) {
    if constexpr (Operand::kVariesByRow) new (&slots_[slot].row) Row(operand_.Open(place));
  }
  __device__ __forceinline__ auto Get(int slot, int i) const {
    return slots_[Operand::kVariesByRow ? slot : 0].row.Get(col_ + i);
  }
  template <class Value>
  __device__ __forceinline__ void Put(int /*i*/, const Value& /*value*/) {}
  __device__ __forceinline__ void Store(Place /*place*/) const {}
  __device__ __forceinline__ void Clear(Place /*place*/) const {}

 private:
  using Row = decltype(std::declval<Operand>().Open({}));
  // A union, because a row need not have a default constructor.
  union Slot {
    __device__ __forceinline__ Slot() {}
    Row row;
  };

  const Operand& operand_;
  int64_t col_;
  Slot slots_[kDepth];
};

template <class Operand, int N, int kDepth>
class GpuCursor<Operand, N, kDepth, true> {
  using T = std::remove_const_t<typename Operand::Element>;

 public:
  __device__ __forceinline__ GpuCursor(const Operand& operand, int64_t segment, int64_t col)
      : operand_(operand), col_(col) {
    if constexpr (!Operand::kVariesByRow) packs_[0] = LoadPack<N>(Address({0, segment}));
  }
  __device__ __forceinline__ void Fetch(int slot, Place place) {
    if constexpr (Operand::kVariesByRow && Operand::kReads) packs_[slot] = LoadPack<N>(Address(place));
  }
  __device__ __forceinline__ ValueOf<T> Get(int slot, int i) const {
    return Operand::kReads ? packs_[Operand::kVariesByRow ? slot : 0].Get(i) : ValueOf<T>{};
  }
  __device__ __forceinline__ void Put(int i, ValueOf<T> value) { results_[i] = value; }
  __device__ __forceinline__ void Store(Place place) const {
    if constexpr (Operand::kWrites) StorePack<N>(Address(place), results_);
  }
  __device__ __forceinline__ void Clear(Place place) const {
    if constexpr (Operand::kAccess != Access::kRead) *reinterpret_cast<Pack<T, N>*>(Address(place)) = {};
  }

 private:
  __device__ __forceinline__ auto* Address(Place place) const { return operand_.Open(place).data + col_; }

  const Operand& operand_;
  int64_t col_;
  Pack<T, N> packs_[kDepth];
  ValueOf<T> results_[N];
};

/// Rows first, first + step, ... before end. All loads of kDepth rows are issued before any is used, to cover the
/// memory's latency; that includes padding rows, whose mask arrives no sooner than their values.
template <int N, int kDepth, class CellOp, class... Cursors>
__device__ __forceinline__ void WalkRows(const Domain& domain, Place first, int64_t end, int64_t step, const CellOp& op,
                                         Cursors&&... cursors) {
  for (int64_t base = first.row; base < end; base += step * kDepth) {
    bool real[kDepth];
#pragma unroll
    for (int slot = 0; slot < kDepth; ++slot) {
      const Place place{base + slot * step, first.segment};
      if (place.row < end) {
        real[slot] = domain.IsReal(place.row);
        (cursors.Fetch(slot, place), ...);
      }
    }
#pragma unroll
    for (int slot = 0; slot < kDepth; ++slot) {
      const Place place{base + slot * step, first.segment};
      if (place.row >= end) break;
      if (real[slot]) {
#pragma unroll
        for (int i = 0; i < N; ++i) {
          [&](auto... values) {
            op(i, values...);
            (cursors.Put(i, values), ...);
          }(cursors.Get(slot, i)...);
        }
        (cursors.Store(place), ...);
      } else {
        (cursors.Clear(place), ...);
      }
    }
  }
}

/// Adds up the block's threads that share columns, in a fixed order, and writes one part.
template <int N, class Real, int kSums>
__device__ __forceinline__ void WritePart(Sums<Real, kSums> (&own)[N], const ColumnSums<Real, kSums>& sums,
                                          int64_t segment, int64_t tile_col) {
  __shared__ Real shared[kSums][kSweepThreads * N];
  const int thread = static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x);
  const int tile_cols = static_cast<int>(blockDim.x) * N;
#pragma unroll
  for (int sum = 0; sum < kSums; ++sum) {
#pragma unroll
    for (int i = 0; i < N; ++i) shared[sum][thread * N + i] = SumAt(own[i], sum);
  }
  __syncthreads();
  for (int cell = thread; cell < kSums * tile_cols; cell += kSweepThreads) {
    const int sum = cell / tile_cols;
    const int col = cell % tile_cols;
    Real total = 0;
#pragma unroll 8
    for (int y = 0; y < static_cast<int>(blockDim.y); ++y) total += shared[sum][y * tile_cols + col];
    if (tile_col + col < sums.cols) sums.Part(segment, blockIdx.y, sum)[tile_col + col] = total;
  }
}

/// The grid's x counts column tiles within segments, and its y the parts that share a segment's rows.
template <int N, int kDepth, class Real, int kSums, class Op, class... Operands>
__global__ void __launch_bounds__(kSweepThreads)
    SweepKernel(Domain domain, unsigned tiles, ColumnSums<Real, kSums> sums, Op op, Operands... operands) {
  const int64_t segment = blockIdx.x / tiles;
  const int64_t tile_col = int64_t{blockIdx.x % tiles} * blockDim.x * N;
  const int64_t col = tile_col + threadIdx.x * N;
  const Place first{domain.Begin(segment) + blockIdx.y * blockDim.y + threadIdx.y, segment};
  const int64_t end = domain.End(segment);
  const auto walk = [&](const auto& cell_op) {
    if (col >= domain.cols || first.row >= end) return;
    WalkRows<N, kDepth>(domain, first, end, gridDim.y * blockDim.y, cell_op,
                        GpuCursor<Operands, N, kDepth>(operands, segment, col)...);
  };
  if constexpr (kSums == 0) {
    walk([&](int /*i*/, auto&... values) { op(values...); });
  } else {
    Sums<Real, kSums> own[N] = {};
    walk([&](int i, auto&... values) { op(own[i], values...); });
    WritePart<N, Real, kSums>(own, sums, segment, tile_col);
  }
}

/// The most columns that a thread can take of this operand in one 16-byte access.
template <class Operand>
constexpr int WidestPack() {
  if constexpr (!Operand::kInMemory)
    return Operand::kNarrow ? 1 : 8;
  else
    return Operand::kVariesByRow ? 16 / sizeof(typename Operand::Element) : 8;
}

template <class Operand>
constexpr int LoadsPerRow() {
  if constexpr (Operand::kInMemory)
    return Operand::kVariesByRow && Operand::kReads ? 1 : 0;
  else
    return 0;
}

template <int N, class Operand>
bool AllowsPacks([[maybe_unused]] const Operand& operand) {
  if constexpr (Operand::kInMemory)
    return IsPackAligned<N>(operand.data) && (operand.rows == 1 || operand.stride % N == 0);
  else
    return true;
}

template <int N, class Real, int kSums, class Op, class... Operands>
ColumnSums<Real, kSums> LaunchSweep(const char* name, const Domain& domain, const Op& op, const Operands&... operands) {
  // About four loads in flight for each thread fill the memory bus without running short of registers.
  constexpr int kLoads = (LoadsPerRow<Operands>() + ...);
  constexpr int kDepth = N == 1 || kLoads > 2 ? 1 : 4 / std::max(kLoads, 1);
  constexpr int64_t kMostSumParts = 64;
  constexpr int64_t kMostRowsPerThread = 8;
  const auto kernel = SweepKernel<N, kDepth, Real, kSums, Op, Operands...>;
  static const int kBlocksPerProcessor = [&] {
    int blocks = 1;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, kSweepThreads, 0);
    return blocks;
  }();

  // Sums take tall, narrow blocks, which leave few parts to add up afterwards.
  const auto groups = static_cast<uint64_t>(domain.cols / N);
  const auto segment_rows = static_cast<uint64_t>(CeilDiv(domain.rows, domain.num_segments));
  const uint64_t width = std::min<uint64_t>(std::bit_ceil(groups), kSums > 0 && N > 1 ? 8 : 32);
  const auto height = static_cast<unsigned>(std::min(kSweepThreads / width, std::bit_ceil(segment_rows)));
  const dim3 block(kSweepThreads / height, height);
  const auto tiles = static_cast<int64_t>(CeilDiv(groups, block.x));
  const auto row_blocks = static_cast<int64_t>(CeilDiv(segment_rows, height));
  const int64_t resident = int64_t{kBlocksPerProcessor} * domain.device->properties().processors;
  int64_t parts = std::clamp<int64_t>(resident / (tiles * domain.num_segments), 1, row_blocks);

  ColumnSums<Real, kSums> sums;
  if constexpr (kSums > 0) {
    parts = std::min(parts, kMostSumParts);
    sums = ColumnSums<Real, kSums>::Allocate(domain, parts);
  } else {
    parts = std::clamp<int64_t>(CeilDiv(row_blocks, kMostRowsPerThread), parts, 65535);
  }
  const dim3 grid(static_cast<unsigned>(tiles * domain.num_segments), static_cast<unsigned>(parts));
  kernel<<<grid, block, 0, StreamOf(*domain.device)>>>(domain, static_cast<unsigned>(tiles), sums, op, operands...);
  CheckLaunch(name);
  return sums;
}

template <class Real, int kSums, class Op, class... Operands>
ColumnSums<Real, kSums> SweepOnGpu(const char* name, const Domain& domain, const Op& op, const Operands&... operands) {
  constexpr int kWide = std::min({WidestPack<Operands>()...});
  if (domain.cols % kWide == 0 && (AllowsPacks<kWide>(operands) && ...)) {
    return LaunchSweep<kWide, Real, kSums>(name, domain, op, operands...);
  }
  return LaunchSweep<1, Real, kSums>(name, domain, op, operands...);
}

}  // namespace senone::detail
