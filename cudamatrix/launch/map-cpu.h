#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/launch/dispatch.h"
#include "cudamatrix/launch/operands.h"
#include "cudamatrix/launch/sums.h"
#include "cudamatrix/scalar-math.h"

namespace senone::detail {

/// A tile's columns, and how many tasks are enough.
inline std::span<const std::vector<int32_t>> CpuSumShapes() {
  static const std::vector<std::vector<int32_t>> kShapes{{16384, 64}, {16384, 16}, {16384, 256}, {512, 64}};
  return kShapes;
}

/// A running sum's error grows with its length, so neither a part nor the list of parts may get long.
inline int64_t FewestAccurateParts(int64_t rows) {
  return CeilDiv(rows, std::max<int64_t>(1024, static_cast<int64_t>(std::sqrt(rows))));
}

/// The running sums of a row of columns, as one more operand.
template <class Real, int kSums>
struct CpuSumRow {
  Real* first;
  int64_t cols;

  SENONE_HOST_DEVICE Sums<Real, kSums> Get(int64_t col) const {
    Sums<Real, kSums> sums{};
    for (int i = 0; i < kSums; ++i) SumAt(sums, i) = first[i * cols + col];
    return sums;
  }
  SENONE_HOST_DEVICE void Put(int64_t col, Sums<Real, kSums> sums) const {
    for (int i = 0; i < kSums; ++i) first[i * cols + col] = SumAt(sums, i);
  }
};

// Taken by value, so that the compiler knows that no store changes the functor or a pointer.
template <class Op, class... Rows>
void ApplyToRow(const Op op, int64_t begin, int64_t end, const Rows... rows) {
#pragma omp simd
  for (int64_t col = begin; col < end; ++col) ApplyAt(op, col, rows...);
}

/// Adds each column's parts to its first, and hands the total to `finish`.
template <class Real, int kSums, class Finish>
void FinishOnCpu(const Domain& domain, const PartialSums<Real, kSums>& sums, const Finish& finish) {
  constexpr int64_t kTileCols = 1024;
  const int64_t tiles = CeilDiv(domain.cols, kTileCols);
  ParallelFor(domain.num_segments * tiles, domain.num_segments * sums.parts * domain.cols, [&](int64_t task) {
    const int64_t segment = task / tiles;
    if (!domain.HasSums(segment)) return;
    const int64_t begin = task % tiles * kTileCols;
    const int64_t end = Min(begin + kTileCols, domain.cols);
    const CpuSumRow<Real, kSums> totals{sums.Part(segment, 0, 0), domain.cols};
    for (int64_t part = 1; part < sums.parts; ++part) {
      ApplyToRow([](auto& total, const auto& other) { Finish::template Merge<kSums>(total, other); }, begin, end,
                 totals, CpuSumRow<Real, kSums>{sums.Part(segment, part, 0), domain.cols});
    }
    const Finish own = finish;
    for (int64_t col = begin; col < end; ++col) own(totals.Get(col), segment, col);
  });
}

template <class Real, int kSums, class Op, class Finish, class... Operands>
void SweepOnCpu(const char* name, Domain domain, const Op& op, [[maybe_unused]] const Finish& finish,
                const Operands&... operands) {
  if (kSums == 0 && domain.IsPlain() && (operands.Flattens() && ...)) domain = {domain.device, 1, domain.Cells()};
  const Tuner::Choice choice =
      kSums > 0 ? ChooseSumShape<Real, Operands...>(name, domain, CpuSumShapes()) : Tuner::Choice(0);
  const std::vector<int32_t>& settings = CpuSumShapes()[choice.index()];
  // Long runs suit the prefetcher, but the lines that a transposed operand touches must stay in the first-level cache.
  const int64_t tile_cols = (Operands::kCrossesRows || ...) ? 32 : settings[0];
  // A cell of a long formula, such as an LSTM's, counts as several.
  constexpr int64_t kWeight = Max<int64_t>(static_cast<int64_t>(FlopsOf<Op>()) / 4, 1);
  constexpr int64_t kTaskCells = kSums > 0 ? 16384 : 4096 / kWeight;
  // The split depends on the shape alone, so sums do not change with the number of threads.
  const int64_t tiles = CeilDiv(domain.cols, tile_cols);
  const int64_t rows_per_task = CeilDiv(kTaskCells, Min(domain.cols, tile_cols));
  int64_t parts = CeilDiv(domain.MeanSegmentRows(), rows_per_task);
  PartialSums<Real, kSums> sums;
  if constexpr (kSums > 0) {
    parts = std::clamp<int64_t>(parts, 1, CeilDiv<int64_t>(settings[1], tiles * domain.num_segments));
    parts = std::max(parts, FewestAccurateParts(domain.MeanSegmentRows()));
    sums = PartialSums<Real, kSums>::Allocate(*domain.device, domain.num_segments, parts, domain.cols);
  }

  ParallelFor(domain.num_segments * parts * tiles, kWeight * domain.Cells(), [&](int64_t task) {
    const int64_t begin = task % tiles * tile_cols;
    const int64_t end = Min(begin + tile_cols, domain.cols);
    const int64_t part = task / tiles % parts;
    const int64_t segment = task / tiles / parts;
    const int64_t first = domain.Begin(segment);
    const int64_t count = domain.End(segment) - first;
    const int64_t last = first + count * (part + 1) / parts;
    for (int i = 0; i < kSums; ++i)
      std::fill(sums.Part(segment, part, i) + begin, sums.Part(segment, part, i) + end, Real{});
    for (int64_t row = first + count * part / parts; row < last; ++row) {
      const Place place{row, segment};
      if (!domain.IsReal(row)) {
        (OperandRow<Operands>{operands.Open(place)}.Clear(begin, end), ...);
      } else if constexpr (kSums > 0) {
        ApplyToRow(op, begin, end, CpuSumRow<Real, kSums>{sums.Part(segment, part, 0), domain.cols},
                   OperandRow<Operands>{operands.Open(place)}...);
      } else {
        ApplyToRow(op, begin, end, OperandRow<Operands>{operands.Open(place)}...);
      }
    }
  });
  if constexpr (kSums > 0) FinishOnCpu(domain, sums, finish);
  choice.Done();
}

}  // namespace senone::detail
