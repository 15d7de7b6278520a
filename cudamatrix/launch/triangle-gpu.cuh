#pragma once

#include <algorithm>
#include <cstdint>

#include "cudamatrix/launch/gpu-support.cuh"
#include "cudamatrix/launch/triangle-support.h"

// Every kernel here issues a batch of loads before it uses any, to cover the memory's latency.

namespace senone::detail {

template <class T>
__device__ __forceinline__ T SumOverWarp(T value) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

// Maps and sums treat the triangle as one long row, in packs of 16 bytes that may straddle its rows. The last pack
// runs on into the matrix's padding.

inline constexpr int kPackThreads = 512;
inline constexpr int kPacksPerThread = 2;
template <class T>
inline constexpr int kCellsPerPack = 16 / sizeof(T);
template <class T>
inline constexpr int64_t kCellsPerBlock = int64_t{kPackThreads} * kPacksPerThread * kCellsPerPack<T>;

/// Where the thread's pack number `slot` begins, in the block's share number `share`.
template <class T>
__device__ __forceinline__ int64_t PackStart(int64_t share, int slot) {
  return share * kCellsPerBlock<T> + (slot * kPackThreads + static_cast<int>(threadIdx.x)) * kCellsPerPack<T>;
}

/// Packs past the end repeat the last one, and padding repeats the last row, so no load needs a branch.
template <class T, class Op, class... In>
__device__ __forceinline__ void EvaluatePacks(int32_t rows, int64_t share, const Op& op,
                                              T (&results)[kPacksPerThread][kCellsPerPack<T>], const In*... in) {
  constexpr int N = kCellsPerPack<T>;
  int64_t starts[kPacksPerThread];
  TriangleCell cells[kPacksPerThread];
#pragma unroll
  for (int slot = 0; slot < kPacksPerThread; ++slot) {
    starts[slot] = Min(PackStart<T>(share, slot), (PackedSize(rows) - 1) & -int64_t{N});
    cells[slot] = TriangleCellAt(starts[slot]);
  }
#pragma unroll
  for (int slot = 0; slot < kPacksPerThread; ++slot) {
    [&](const auto&... packs) {
      TriangleCell cell = cells[slot];
#pragma unroll
      for (int i = 0; i < N; ++i) {
        results[slot][i] = op(cell.row, cell.col, packs.Get(i)...);
        cell =
            cell.col < cell.row ? TriangleCell{cell.row, cell.col + 1} : TriangleCell{Min(cell.row + 1, rows - 1), 0};
      }
    }(LoadPack<N>(in + starts[slot])...);
  }
}

template <class Op, class T, class... In>
__global__ void __launch_bounds__(kPackThreads) MapTriangleKernel(int32_t rows, Op op, T* out, const In*... in) {
  AwaitEarlierKernels();
  T results[kPacksPerThread][kCellsPerPack<T>];
  EvaluatePacks<T>(rows, blockIdx.x, op, results, in...);
#pragma unroll
  for (int slot = 0; slot < kPacksPerThread; ++slot) {
    const int64_t start = PackStart<T>(blockIdx.x, slot);
    if (start < PackedSize(rows)) StorePack<kCellsPerPack<T>>(out + start, results[slot]);
  }
}

inline constexpr int kSumBlocksPerProcessor = 2;

template <class T, class Op, class... In>
__global__ void __launch_bounds__(kPackThreads, kSumBlocksPerProcessor)
    SumTriangleKernel(int32_t rows, Op op, double* sums, const In*... in) {
  AwaitEarlierKernels();
  const int64_t size = PackedSize(rows);
  double own = 0;
  for (int64_t share = blockIdx.x; share * kCellsPerBlock<T> < size; share += gridDim.x) {
    T terms[kPacksPerThread][kCellsPerPack<T>];
    EvaluatePacks<T>(rows, share, op, terms, in...);
    T sum = 0;
#pragma unroll
    for (int slot = 0; slot < kPacksPerThread; ++slot) {
      const int64_t start = PackStart<T>(share, slot);
#pragma unroll
      for (int i = 0; i < kCellsPerPack<T>; ++i) sum += start + i < size ? terms[slot][i] : 0;
    }
    own += sum;
  }
  __shared__ double warps[kPackThreads / kWarpSize];
  own = SumOverWarp(own);
  if (threadIdx.x % kWarpSize == 0) warps[threadIdx.x / kWarpSize] = own;
  __syncthreads();
  if (threadIdx.x >= kWarpSize) return;
  own = SumOverWarp(threadIdx.x < kPackThreads / kWarpSize ? warps[threadIdx.x] : 0.0);
  if (threadIdx.x == 0) sums[blockIdx.x] = own;
}

// A block folds or unfolds one square tile. It turns the tile in shared memory, so that a warp runs along a row on
// both sides of the diagonal.

inline constexpr int kFoldSide = 64;
inline constexpr int kFoldThreadRows = 8;
inline constexpr int kFoldSlots = kFoldSide / kFoldThreadRows;

/// A thread's cells of the triangle: neighbouring threads are neighbours in Along's rows, and in Down's columns.
struct FoldCells {
  int32_t rows;
  TriangleCell tile = TriangleCellAt(blockIdx.x);

  __device__ __forceinline__ static int X() { return static_cast<int>(threadIdx.x); }
  __device__ __forceinline__ static int Y(int slot) { return slot * kFoldThreadRows + static_cast<int>(threadIdx.y); }
  __device__ __forceinline__ TriangleCell Along(int slot) const {
    return {tile.row * kFoldSide + Y(slot), tile.col * kFoldSide + X()};
  }
  __device__ __forceinline__ TriangleCell Down(int slot) const {
    return {tile.row * kFoldSide + X(), tile.col * kFoldSide + Y(slot)};
  }
  __device__ __forceinline__ bool Has(TriangleCell cell) const { return cell.row < rows && cell.col <= cell.row; }
};

template <class Op, class T>
__global__ void __launch_bounds__(kFoldSide* kFoldThreadRows)
    FoldKernel(int32_t rows, Op op, const T* full, int64_t stride, T* packed) {
  AwaitEarlierKernels();
  __shared__ T turned[kFoldSide][kFoldSide + 1];  // The odd width spreads a column over all banks.
  const FoldCells cells{rows};
  T below[kFoldSlots];
  T above[kFoldSlots];
#pragma unroll
  for (int slot = 0; slot < kFoldSlots; ++slot) {
    const TriangleCell along = cells.Along(slot);
    const TriangleCell down = cells.Down(slot);
    below[slot] = cells.Has(along) ? full[along.row * stride + along.col] : 0;
    above[slot] = cells.Has(down) ? full[down.col * stride + down.row] : 0;
  }
#pragma unroll
  for (int slot = 0; slot < kFoldSlots; ++slot) turned[cells.X()][cells.Y(slot)] = above[slot];
  __syncthreads();
#pragma unroll
  for (int slot = 0; slot < kFoldSlots; ++slot) {
    const TriangleCell along = cells.Along(slot);
    if (cells.Has(along)) packed[PackedSize(along.row) + along.col] = op(below[slot], turned[cells.Y(slot)][cells.X()]);
  }
}

template <class T>
__global__ void __launch_bounds__(kFoldSide* kFoldThreadRows)
    UnfoldKernel(int32_t rows, const T* packed, FilledSides sides, T* full, int64_t stride) {
  AwaitEarlierKernels();
  __shared__ T turned[kFoldSide][kFoldSide + 1];
  const FoldCells cells{rows};
  T values[kFoldSlots];
#pragma unroll
  for (int slot = 0; slot < kFoldSlots; ++slot) {
    const TriangleCell along = cells.Along(slot);
    values[slot] = cells.Has(along) ? packed[PackedSize(along.row) + along.col] : 0;
  }
#pragma unroll
  for (int slot = 0; slot < kFoldSlots; ++slot) {
    const TriangleCell along = cells.Along(slot);
    turned[cells.Y(slot)][cells.X()] = values[slot];
    if (cells.Has(along))
      full[along.row * stride + along.col] = sides.below || along.row == along.col ? values[slot] : 0;
  }
  __syncthreads();
#pragma unroll
  for (int slot = 0; slot < kFoldSlots; ++slot) {
    const TriangleCell down = cells.Down(slot);
    if (cells.Has(down) && down.col < down.row) {
      full[down.col * stride + down.row] = sides.above ? turned[cells.X()][cells.Y(slot)] : 0;
    }
  }
}

// In a symmetric product, tile (i, j) adds to the rows of band i and, as its mirror image, to those of band j. It
// writes the first sums to row j of `partials` and the second to row i, so each value there has one writer.

inline constexpr int kProductSide = 128;
inline constexpr int kProductWarps = kBlockThreads / kWarpSize;

template <class T, class Finish>
__global__ void __launch_bounds__(kBlockThreads)
    MultiplyTilesKernel(int32_t rows, const T* packed, const T* x, T* partials, Finish finish) {
  AwaitEarlierKernels();
  constexpr int kCols = kProductSide / kWarpSize;
  constexpr int kBatch = 4;
  __shared__ T row_sums[kProductSide];
  __shared__ T col_sums[kProductWarps][kProductSide];
  const TriangleCell tile = TriangleCellAt(blockIdx.x);
  const int top = tile.row * kProductSide;
  const int left = tile.col * kProductSide;
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread % kWarpSize;
  const int warp = thread / kWarpSize;

  T x_cols[kCols];
  T own_cols[kCols] = {};
#pragma unroll
  for (int j = 0; j < kCols; ++j) x_cols[j] = x[Min(left + j * kWarpSize + lane, rows - 1)];
  for (int first = top + warp * kBatch; first < Min(top + kProductSide, rows); first += kProductWarps * kBatch) {
    T values[kBatch][kCols];
    T x_rows[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int row = Min(first + i, rows - 1);
      const T* run = packed + PackedSize(row);
      x_rows[i] = x[row];
#pragma unroll
      for (int j = 0; j < kCols; ++j) values[i][j] = run[Min(left + j * kWarpSize + lane, row)];
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int row = first + i;
      T sum = 0;
#pragma unroll
      for (int j = 0; j < kCols; ++j) {
        const int col = left + j * kWarpSize + lane;
        if (col <= row) sum += values[i][j] * x_cols[j];
        if (col < row && row < rows) own_cols[j] += values[i][j] * x_rows[i];
      }
      sum = SumOverWarp(sum);
      if (lane == 0) row_sums[row - top] = sum;
    }
  }
#pragma unroll
  for (int j = 0; j < kCols; ++j) col_sums[warp][j * kWarpSize + lane] = own_cols[j];
  __syncthreads();

  if (thread >= kProductSide) return;
  T sum = 0;
#pragma unroll
  for (int i = 0; i < kProductWarps; ++i) sum += col_sums[i][thread];
  const bool on_diagonal = tile.row == tile.col;
  if (!on_diagonal) partials[int64_t{tile.row} * rows + left + thread] = sum;
  if (top + thread >= rows) return;
  sum = on_diagonal ? sum + row_sums[thread] : row_sums[thread];
  if (gridDim.x == 1) return finish(thread, sum);
  partials[int64_t{tile.col} * rows + top + thread] = sum;
}

template <class T, class Finish>
__global__ void __launch_bounds__(kBlockThreads)
    FinishProductKernel(int32_t rows, int32_t bands, const T* partials, Finish finish) {
  AwaitEarlierKernels();
  const int64_t row = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (row >= rows) return;
  T sum = 0;
#pragma unroll 16
  for (int64_t band = 0; band < bands; ++band) sum += partials[band * rows + row];
  finish(row, sum);
}

/// The kernels behind triangle.h, with the interface of TrianglesOnCpu.
class TrianglesOnGpu {
 public:
  TrianglesOnGpu(const char* name, Device& device, int64_t rows)
      : name_(name), device_(device), rows_(static_cast<int32_t>(rows)) {}

  template <class Op, class T, class... In>
  void Map(const Op& op, T* out, const In*... in) const {
    static const KernelLauncher kLaunch(MapTriangleKernel<Op, T, In...>);
    const auto blocks = static_cast<unsigned>(CeilDiv(PackedSize(rows_), kCellsPerBlock<T>));
    kLaunch(name_, device_, blocks, kPackThreads, rows_, op, out, in...);
  }

  template <class T, class Op, class... In>
  int64_t Sum(const Op& op, double* sums, const In*... in) const {
    static const KernelLauncher kLaunch(SumTriangleKernel<T, Op, In...>);
    const int64_t resident = int64_t{kSumBlocksPerProcessor} * device_.properties().processors;
    const int64_t blocks = std::min({CeilDiv(PackedSize(rows_), kCellsPerBlock<T>), resident, kMostTriangleSums});
    kLaunch(name_, device_, static_cast<unsigned>(blocks), kPackThreads, rows_, op, sums, in...);
    return blocks;
  }

  template <class Op, class T>
  void Fold(const Op& op, const T* full, int64_t stride, T* packed) const {
    static const KernelLauncher kLaunch(FoldKernel<Op, T>);
    kLaunch(name_, device_, Tiles(kFoldSide), {kFoldSide, kFoldThreadRows}, rows_, op, full, stride, packed);
  }

  template <class T>
  void Unfold(const T* packed, FilledSides sides, T* full, int64_t stride) const {
    static const KernelLauncher kLaunch(UnfoldKernel<T>);
    kLaunch(name_, device_, Tiles(kFoldSide), {kFoldSide, kFoldThreadRows}, rows_, packed, sides, full, stride);
  }

  template <class T, class Finish>
  void Multiply(const T* packed, const T* x, const Finish& finish) const {
    static const KernelLauncher kLaunchTiles(MultiplyTilesKernel<T, Finish>);
    static const KernelLauncher kLaunchFinish(FinishProductKernel<T, Finish>);
    const int32_t bands = CeilDiv(rows_, kProductSide);
    T* partials = static_cast<T*>(device_.Workspace(sizeof(T) * bands * rows_));
    kLaunchTiles(name_, device_, Tiles(kProductSide), kBlockThreads, rows_, packed, x, partials, finish);
    if (bands > 1)
      kLaunchFinish(name_, device_, CeilDiv(rows_, kBlockThreads), kBlockThreads, rows_, bands, partials, finish);
  }

 private:
  unsigned Tiles(int side) const { return static_cast<unsigned>(PackedSize(CeilDiv(rows_, side))); }

  const char* name_;
  Device& device_;
  int32_t rows_;
};

}  // namespace senone::detail
