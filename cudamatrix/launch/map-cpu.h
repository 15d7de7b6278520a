#pragma once

#include <algorithm>
#include <cstdint>

#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/launch/operands.h"
#include "cudamatrix/scalar-math.h"

namespace senone::detail {

/// One open row of an operand. Read-only rows keep their Get; Put and Clear do nothing.
template <class Operand>
struct CpuRow {
  decltype(std::declval<Operand>().Open({})) row;

  auto Get(int64_t col) const {
    if constexpr (!Operand::kInMemory)
      return row.Get(col);
    else
      return Operand::kReads ? row.Get(col) : ValueOf<typename Operand::Element>{};
  }

  template <class Value>
  void Put([[maybe_unused]] int64_t col, [[maybe_unused]] const Value& value) const {
    if constexpr (Operand::kInMemory) {
      if constexpr (Operand::kWrites) row.data[col] = static_cast<typename Operand::Element>(value);
    }
  }

  void Clear([[maybe_unused]] int64_t begin, [[maybe_unused]] int64_t end) const {
    if constexpr (Operand::kInMemory) {
      if constexpr (Operand::kAccess != Access::kRead)
        std::fill(row.data + begin, row.data + end, typename Operand::Element{});
    }
  }
};

/// The running sums of a row of columns, as one more operand.
template <class Real, int kSums>
struct CpuSumRow {
  Real* first;
  int64_t cols;

  Sums<Real, kSums> Get(int64_t col) const {
    Sums<Real, kSums> sums{};
    for (int i = 0; i < kSums; ++i) SumAt(sums, i) = first[i * cols + col];
    return sums;
  }
  void Put(int64_t col, Sums<Real, kSums> sums) const {
    for (int i = 0; i < kSums; ++i) first[i * cols + col] = SumAt(sums, i);
  }
};

// Outside the simd loop, since locals declared inside one are turned into arrays and not kept in registers.
template <class Op, class... Rows>
void ApplyAt(const Op& op, int64_t col, const Rows&... rows) {
  [&](auto... values) {
    op(values...);
    (rows.Put(col, values), ...);
  }(rows.Get(col)...);
}

// Taken by value, so that the compiler knows that no store changes the functor or a pointer.
template <class Op, class... Rows>
void ApplyToRow(const Op op, int64_t begin, int64_t end, const Rows... rows) {
#pragma omp simd
  for (int64_t col = begin; col < end; ++col) ApplyAt(op, col, rows...);
}

template <class Real, int kSums, class Op, class... Operands>
ColumnSums<Real, kSums> SweepOnCpu(const Domain& domain, const Op& op, const Operands&... operands) {
  constexpr int64_t kTileCols = 2048;  // Keeps a tile's sums and per-column values in the first-level cache.
  constexpr int64_t kTaskCells = 16384;
  constexpr int64_t kMostSumParts = 32;
  // The split depends on the shape alone, so sums do not change with the number of threads.
  const int64_t tiles = CeilDiv(domain.cols, kTileCols);
  const int64_t rows_per_task = CeilDiv(kTaskCells, Min(domain.cols, kTileCols));
  int64_t parts = CeilDiv(CeilDiv(domain.rows, domain.num_segments), rows_per_task);
  ColumnSums<Real, kSums> sums;
  if constexpr (kSums > 0) {
    parts = Min(parts, kMostSumParts);
    sums = ColumnSums<Real, kSums>::Allocate(domain, parts);
  }

  ParallelFor(domain.num_segments * parts * tiles, domain.rows * domain.cols, [&](int64_t task) {
    const int64_t begin = task % tiles * kTileCols;
    const int64_t end = Min(begin + kTileCols, domain.cols);
    const int64_t part = task / tiles % parts;
    const int64_t segment = task / tiles / parts;
    const int64_t first = domain.Begin(segment);
    const int64_t count = domain.End(segment) - first;
    for (int i = 0; i < kSums; ++i)
      std::fill(sums.Part(segment, part, i) + begin, sums.Part(segment, part, i) + end, Real{});
    for (int64_t row = first + count * part / parts; row < first + count * (part + 1) / parts; ++row) {
      const Place place{row, segment};
      if (!domain.IsReal(row)) {
        (CpuRow<Operands>{operands.Open(place)}.Clear(begin, end), ...);
      } else if constexpr (kSums > 0) {
        ApplyToRow(op, begin, end, CpuSumRow<Real, kSums>{sums.Part(segment, part, 0), domain.cols},
                   CpuRow<Operands>{operands.Open(place)}...);
      } else {
        ApplyToRow(op, begin, end, CpuRow<Operands>{operands.Open(place)}...);
      }
    }
  });
  return sums;
}

}  // namespace senone::detail
