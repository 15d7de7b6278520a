#pragma once

#include "cudamatrix/launch/tile-ring.cuh"

// Several products in one launch, with no sweep after them. A block makes one tile, which may be up to 256 wide.

namespace senone::detail {

/// Where the cells go. Steps count values.
template <class T>
struct TapResult {
  T* data;
  int cols;
  int64_t row_step;
  int64_t col_step = 1;
  int64_t term_step = 0;
  int64_t part_step = 0;
};

/// In bf16 the terms add up. In float each has a result of its own, and the grid's z counts the terms within the parts
/// that share the inner dimension.
// NOLINTBEGIN(clang-diagnostic-unused-parameter): it is launched only on Hopper, and empty elsewhere.
template <class T, int kCols>
__global__ void __launch_bounds__(kRingThreads)
    TapProductKernel(const __grid_constant__ TiledProduct p, int steps_per_part, TapResult<T> result) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  constexpr bool kApart = std::is_same_v<T, float>;
  const int term = static_cast<int>(blockIdx.z) % p.terms;
  const int part = static_cast<int>(blockIdx.z) / p.terms;
  const TileWork work{.left = static_cast<int>(blockIdx.x) * kCols,
                      .top = static_cast<int>(blockIdx.y) * p.tile.rows,
                      .top_step = p.rows,
                      .first_term = term,
                      .terms = kApart ? 1 : p.terms,
                      .first_step = part * steps_per_part,
                      .steps = Min(steps_per_part, p.steps_per_term - part * steps_per_part)};
  __shared__ TileRing::Barriers barriers;
  TileRing ring(p, work, __shfl_sync(~0U, Warp(), 0), barriers);
  if (ring.Loads()) return ring.Load([](int /*side*/, int /*top*/) {});
  if (ring.WarpTop() >= p.tile.rows) return;
  WarpMatrix<kCols> c;
  const int first_row = work.top + ring.WarpTop() + c.Row(0);
  T* const first_cell = result.data + term * result.term_step + part * result.part_step;
  // Cells outside the result stand at its edge, so that loads need no branch.
  const auto pair_at = [&](int n, int i) {
    return first_cell + Min(first_row + 4 * i, p.rows - 1) * result.row_step +
           Min(work.left + c.Col(n, 0), result.cols - 2) * result.col_step;
  };
  if constexpr (kApart) {
    ring.AddNextTile<true, true>(c);
  } else {
    p.b.is_across ? ring.AddNextTile<false, true>(c) : ring.AddNextTile<false, false>(c);
    if (p.beta != 0)
      c.ForEach([&](float& cell, int n, int i) { cell += p.beta * LoadPack<2>(pair_at(n, i / 2 * 2)).Get(i % 2); });
  }

  T* const own = pair_at(0, 0);
  c.ForEach([&](float cell, int n, int i) {
    if (i % 2 != 0 || first_row + 4 * i >= p.rows || work.left + 8 * n >= result.cols) return;
    T* const pair = own + 4 * i * result.row_step + 8 * n * (kApart ? result.col_step : 1);
    if (!kApart || result.col_step == 1) return StorePack<2>(pair, {cell, c.cells[n][i + 1]});
    pair[0] = static_cast<T>(cell);
    pair[result.col_step] = static_cast<T>(c.cells[n][i + 1]);
  });
#endif
}
// NOLINTEND(clang-diagnostic-unused-parameter)

template <class T, int kCols, int... kOtherCols>
void LaunchTapProduct(const char* name, const Device& device, const TiledProduct& p, int parts,
                      const TapResult<T>& result) {
  if constexpr (sizeof...(kOtherCols) > 0) {
    if (p.tile.cols != kCols) return LaunchTapProduct<T, kOtherCols...>(name, device, p, parts, result);
  }
  static const KernelLauncher kLaunch(TapProductKernel<T, kCols>);
  const auto steps_per_part = static_cast<int>(CeilDiv(p.steps_per_term, parts));
  const dim3 grid(CeilDiv(result.cols, kCols), CeilDiv(p.rows, p.tile.rows),
                  std::is_same_v<T, float> ? parts * p.terms : 1);
  kLaunch(name, device, {grid, kRingThreads, p.slots * p.slot_bytes + kTileAlignment}, p, steps_per_part, result);
}

}  // namespace senone::detail
