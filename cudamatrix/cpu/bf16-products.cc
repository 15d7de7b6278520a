#include "cudamatrix/cpu/bf16-products.h"

#include <immintrin.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <vector>

#include "cudamatrix/cpu/amx-block.h"
#include "cudamatrix/cpu/bf16-blocks.h"
#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/scalar-math.h"

// Panels of b are packed into a block that stays in the second-level cache, and all rows of a then pass over that
// block. Without AMX, a tile of the result stays in registers while it passes along 6 rows of a and a panel.

namespace senone::detail {
namespace {

constexpr int64_t kTileRows = 6;
// How many values of b are packed at a time: half of the second-level cache. Those of a stay in the third level.
constexpr int64_t kBlockValues = 256 << 10;
constexpr int64_t kRowsValues = 4 << 20;
constexpr int64_t kMostDepth = 1024;

using Square = std::array<Line, kLanes>;

/// Four perfect shuffles transpose 16 by 16 pairs.
SENONE_BF16_CODE inline void Transpose(Square& x) {
  const __m512i low = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    const Square before = x;
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i)
      x[i].pairs = _mm512_permutex2var_epi32(before[i / 2].pairs, i % 2 == 0 ? low : high, before[i / 2 + 8].pairs);
  }
}

/// Packs up to 16 outer by 32 inner values, filled out with zeros, into 16 lines `step` apart. A line of a panel holds
/// one pair of each outer index; any other holds the pairs of one.
template <bool kInnerIsDown, bool kForPanel>
SENONE_BF16_CODE inline void PackSquare(const Slab& x, Line* out, int64_t step) {
  const auto mask = [&](int64_t row) { return row < x.Rows() ? FirstBits(x.Cols()) : 0; };
  Square square;
#pragma GCC unroll 16
  for (int64_t i = 0; i < kLanes; ++i) {
    if constexpr (kInnerIsDown) {
      square[i].pairs = MakePairs(_mm256_maskz_loadu_epi16(mask(2 * i), x.Row(2 * i)),
                                  _mm256_maskz_loadu_epi16(mask(2 * i + 1), x.Row(2 * i + 1)));
    } else {
      square[i].pairs = _mm512_maskz_loadu_epi16(mask(i), x.Row(i));
    }
  }
  if (kInnerIsDown != kForPanel) Transpose(square);
#pragma GCC unroll 16
  for (int64_t i = 0; i < kLanes; ++i) out[i * step].pairs = square[i].pairs;
}

template <bool kInnerIsDown, bool kForPanel>
SENONE_BF16_CODE __attribute__((flatten)) void PackSquares(const Slab& x, int64_t lines, Line* out) {
  constexpr int64_t kRows = kInnerIsDown ? kLineValues : kLanes;
  constexpr int64_t kCols = kInnerIsDown ? kLanes : kLineValues;
  const int64_t step = kForPanel ? kPanelVectors : lines;
  for (int64_t row = 0; row < x.Rows(); row += kRows) {
    for (int64_t col = 0; col < x.Cols(); col += kCols) {
      const int64_t outer = kInnerIsDown ? col : row;
      const int64_t inner = kInnerIsDown ? row : col;
      const int64_t in_panel = outer % kPanelCols;
      Line* first = out + (kForPanel ? (outer - in_panel) * lines + inner / 2 * kPanelVectors + in_panel / kLanes
                                     : outer * lines + inner / kLineValues);
      const Slab part = x.Part(outer, kLanes, inner, kLineValues);
      // Constant sizes let the compiler drop the masks.
      if (part.outer == kLanes && part.inner == kLineValues) {
        PackSquare<kInnerIsDown, kForPanel>({part.data, part.stride, kLanes, kLineValues, kInnerIsDown}, first, step);
      } else {
        PackSquare<kInnerIsDown, kForPanel>(part, first, step);
      }
    }
  }
}

/// Packs panels, or else rows, in `memory`, which only grows. Each outer index takes up `lines`.
template <bool kForPanel>
const Line* Pack(const Slab& x, int64_t lines, std::vector<Line>& memory) {
  memory.resize(Max<int64_t>(std::ssize(memory), RoundUp(x.outer, kPanelCols) * lines));
  (x.inner_is_down ? PackSquares<true, kForPanel> : PackSquares<false, kForPanel>)(x, lines, memory.data());
  return memory.data();
}

/// The first 6 rows of `a`, or all if it has fewer, times the first kVectors of a panel.
template <int kVectors, class T>
SENONE_BF16_CODE void MultiplyTile(const Slab a, const Line* panel, int64_t cols, const Target<T>& c,
                                   Prefetcher& next) {
  __m512 sums[kTileRows][kVectors];
  std::array<const Bf16*, kTileRows> rows;
#pragma GCC unroll 6
  for (int64_t r = 0; r < kTileRows; ++r) {
    rows[r] = a.Row(Min(r, a.outer - 1));
#pragma GCC unroll 4
    for (int64_t v = 0; v < kVectors; ++v) {
      sums[r][v] = _mm512_setzero_ps();
      __builtin_prefetch(c.At(r, v * kLanes).data, 1);
    }
  }
  // One flat loop with the columns loaded first: in other forms GCC spills vectors.
  int64_t i = 0;
  do {
    if (i % kLineValues == 0) {
#pragma GCC unroll 6
      for (int64_t r = 0; r < kTileRows; ++r) __builtin_prefetch(rows[r] + kTileRows * a.stride + i, 0, 2);
      next.FetchLine();
    }
    __m512i columns[kVectors];
#pragma GCC unroll 4
    for (int64_t v = 0; v < kVectors; ++v) columns[v] = panel[v].pairs;
#pragma GCC unroll 6
    for (int64_t r = 0; r < kTileRows; ++r) {
      int32_t pair = 0;
      std::memcpy(&pair, rows[r] + i, sizeof(pair));
#pragma GCC unroll 4
      for (int64_t v = 0; v < kVectors; ++v) {
        sums[r][v] = _mm512_dpbf16_ps(sums[r][v], reinterpret_cast<__m512bh>(_mm512_set1_epi32(pair)),
                                      reinterpret_cast<__m512bh>(columns[v]));
      }
    }
    panel += kPanelVectors;
    i += 2;
  } while (i < a.inner);
#pragma GCC unroll 6
  for (int64_t r = 0; r < kTileRows; ++r) {
    if (r >= a.outer) break;
#pragma GCC unroll 4
    for (int64_t v = 0; v < kVectors; ++v) StoreSums(c.At(r, v * kLanes), cols - v * kLanes, sums[r][v]);
  }
}

/// Multiplies rows that lie along the inner dimension by a packed block of `cols` columns.
template <class T>
void MultiplyBlock(const Slab& a, const Line* panels, int64_t cols, int64_t lines, const Target<T>& c,
                   Prefetcher next) {
  static constexpr std::array kTiles{MultiplyTile<1, T>, MultiplyTile<2, T>, MultiplyTile<3, T>, MultiplyTile<4, T>};
  for (int64_t row = 0; row < a.outer; row += kTileRows) {
    for (int64_t col = 0; col < cols; col += kPanelCols) {
      const int64_t width = Min(kPanelCols, cols - col);
      kTiles[(width - 1) / kLanes](a.Part(row, kTileRows, 0, a.inner), panels + col * lines, width, c.At(row, col),
                                   next);
    }
  }
}

/// The size, in whole units, that splits `total` evenly into the fewest parts of at most `most`, or else of one unit.
int64_t EvenPart(int64_t total, int64_t most, int64_t unit) {
  return RoundUp(CeilDiv(total, CeilDiv(total, Max<int64_t>(most / unit, 1) * unit)), unit);
}

thread_local std::vector<Line> packed_rows;
thread_local std::vector<Line> packed_panels;

template <class T>
void MultiplyOnThisThread(const Slab& a, const Slab& b, const Target<T>& c, bool with_amx) {
  // Only a float result can hold the sums between two stretches of the inner dimension.
  const int64_t depth = std::is_same_v<T, float> ? EvenPart(a.inner, kMostDepth, kLineValues) : a.inner;
  const int64_t lines = CeilDiv(depth, kLineValues) | 1;  // An odd number spreads rows over the cache's sets.
  const int64_t height = EvenPart(a.outer, kRowsValues / (lines * kLineValues), 16 * kTileRows);
  const int64_t width = EvenPart(b.outer, kBlockValues / Max(depth, kLineValues), kPanelCols);
  for (int64_t top = 0; top < a.outer; top += height) {
    for (int64_t inner = 0; inner < a.inner; inner += depth) {
      Slab rows = a.Part(top, height, inner, depth);
      // The kernels read whole pairs, or whole tiles, which must not reach past the matrix.
      const bool is_ragged = with_amx ? rows.inner % kLineValues != 0 || rows.outer < kAmxSide : rows.inner % 2 != 0;
      if (rows.inner_is_down || is_ragged) {
        rows = {reinterpret_cast<const Bf16*>(Pack<false>(rows, lines, packed_rows)), lines * kLineValues, rows.outer,
                rows.inner, false};
      }
      for (int64_t left = 0; left < b.outer; left += width) {
        const Slab block = b.Part(left, width, inner, depth);
        const Slab next = left + width < b.outer ? b.Part(left + width, width, inner, depth)
                                                 : b.Part(0, width, inner + block.inner, depth);
        Target<T> target = c.At(top, left);
        if (inner > 0) target.beta = 1;
        (with_amx ? MultiplyBlockWithAmx<T> : MultiplyBlock<T>)(rows, Pack<true>(block, lines, packed_panels),
                                                                block.outer, lines, target, Prefetcher(next));
      }
    }
  }
}

/// The size of each thread's rectangle of the result.
struct Share {
  int64_t rows;
  int64_t cols;
};

Share CheapestShare(const Slab& a, const Slab& b, int64_t threads, int64_t tile_rows) {
  // Packing a row or column takes about as long as multiplying it by this many others.
  constexpr int64_t kPackingCost = 32;
  Share best{};
  int64_t least = std::numeric_limits<int64_t>::max();
  for (int64_t down = 1; down <= threads; ++down) {
    const Share share{RoundUp(CeilDiv(a.outer, down), tile_rows),
                      RoundUp(CeilDiv(b.outer, threads / down), kLineValues)};
    const int64_t cost = share.rows * share.cols + kPackingCost * (share.cols + share.rows / (a.inner_is_down ? 1 : 4));
    if (cost >= least) continue;
    least = cost;
    best = share;
  }
  return best;
}

}  // namespace

void MultiplyBf16(const Product& p) {
  const bool with_amx = MayUseAmx();
  const Slab a{p.a.As<Bf16>().data(), p.a.stride(), p.c.rows(), p.InnerDim(), p.transpose_a};
  const Slab b{p.b.As<Bf16>().data(), p.b.stride(), p.c.cols(), p.InnerDim(), !p.transpose_b};
  // An element's work elsewhere is worth about 64 terms of a product.
  const int64_t work = Max(a.outer, kLanes) * b.outer * a.inner / 64;
  const Share share =
      CheapestShare(a, b, omp_in_parallel() != 0 ? 1 : omp_get_max_threads(), with_amx ? kAmxSide : kTileRows);
  const int64_t across = CeilDiv(b.outer, share.cols);
  WithStorage(p.c.type(), [&]<class T>() {
    const Target<T> c{p.c.As<T>().data(), p.c.stride(), static_cast<float>(p.alpha), static_cast<float>(p.beta)};
    SplitAcrossThreads(CeilDiv(a.outer, share.rows) * across, work, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t top = task / across * share.rows;
        const int64_t left = task % across * share.cols;
        MultiplyOnThisThread(a.Part(top, share.rows, 0, a.inner), b.Part(left, share.cols, 0, b.inner), c.At(top, left),
                             with_amx);
      }
    });
  });
}

}  // namespace senone::detail
