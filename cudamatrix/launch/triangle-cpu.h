#pragma once

#include <algorithm>
#include <cstdint>

#include "cudamatrix/cpu/parallel.h"
#include "cudamatrix/device.h"
#include "cudamatrix/launch/triangle-support.h"

namespace senone::detail {

/// The loops behind triangle.h, for a triangle of `rows` rows. Work is split by cells and not by rows, so threads get
/// equal shares, and by the shape alone, so sums do not change with the number of threads.
struct TrianglesOnCpu {
  Device& device;
  int64_t rows;

  template <class Op, class T, class... In>
  void Map(const Op& op, T* out, const In*... in) const {
    ForEachRun(CeilDiv(PackedSize(rows), kPartCells), [&](int64_t /*part*/, const Run& run) {
      MapRun(op, run, out + PackedSize(run.row), (in + PackedSize(run.row))...);
    });
  }

  /// Gives the number of partial sums.
  template <class T, class Op, class... In>
  int64_t Sum(const Op& op, double* sums, const In*... in) const {
    const int64_t parts = Min(CeilDiv(PackedSize(rows), kPartCells), kMostTriangleSums);
    std::fill_n(sums, parts, 0.0);
    ForEachRun(parts,
               [&](int64_t part, const Run& run) { sums[part] += SumRun<T>(op, run, (in + PackedSize(run.row))...); });
    return parts;
  }

  template <class Op, class T>
  void Fold(const Op& op, const T* full, int64_t stride, T* packed) const {
    ForEachTile([=](const Tile& tile) {
      // Both passes run along the rows of the full matrix, whose columns may all fall in one set of the cache.
      for (int64_t col = tile.left; col < tile.right; ++col) {
        const int64_t first = Max(tile.top, col);
        for (int64_t row = first, at = PackedSize(first) + col; row < tile.bottom; at += ++row) {
          packed[at] = full[col * stride + row];
        }
      }
      for (int64_t row = tile.top; row < tile.bottom; ++row) {
        T* out = packed + PackedSize(row);
        const int64_t end = Min(tile.right, row + 1);
#pragma omp simd
        for (int64_t col = tile.left; col < end; ++col) out[col] = op(full[row * stride + col], out[col]);
      }
    });
  }

  template <class T>
  void Unfold(const T* packed, FilledSides sides, T* full, int64_t stride) const {
    ForEachTile([=](const Tile& tile) {
      for (int64_t row = tile.top; row < tile.bottom; ++row) {
        const T* values = packed + PackedSize(row);
        const int64_t end = Min(tile.right, row);
#pragma omp simd
        for (int64_t col = tile.left; col < end; ++col) full[row * stride + col] = sides.below ? values[col] : 0;
        if (row < tile.right) full[row * stride + row] = values[row];
      }
      for (int64_t col = tile.left; col < tile.right; ++col) {
        const int64_t first = Max(tile.top, col + 1);
        for (int64_t row = first, at = PackedSize(first) + col; row < tile.bottom; at += ++row) {
          full[col * stride + row] = sides.above ? packed[at] : 0;
        }
      }
    });
  }

  template <class T, class Finish>
  void Multiply(const T* packed, const T* x, const Finish& finish) const {
    constexpr int64_t kMostParts = 32;
    const int64_t parts = Min(CeilDiv(PackedSize(rows), kPartCells), kMostParts);
    T* partials = static_cast<T*>(device.Workspace(parts * rows * sizeof(T)));
    std::fill_n(partials, parts * rows, T{0});
    const auto first_row = [&](int64_t part) -> int64_t {
      return part == parts ? rows : TriangleCellAt(PackedSize(rows) / parts * part).row / kBandRows * kBandRows;
    };
    ParallelFor(parts, PackedSize(rows), [&](int64_t part) {
      MultiplyRows(first_row(part), first_row(part + 1), packed, x, partials + part * rows);
    });
    for (int64_t part = 1; part < parts; ++part) {
#pragma omp simd
      for (int64_t row = 0; row < rows; ++row) partials[row] += partials[part * rows + row];
    }
    for (int64_t row = 0; row < rows; ++row) finish(row, partials[row]);
  }

 private:
  static constexpr int64_t kPartCells = 16384;
  static constexpr int64_t kTileSide = 64;
  static constexpr int64_t kBandRows = 4;

  /// Columns [begin, end) of one row.
  struct Run {
    int64_t row;
    int64_t begin;
    int64_t end;
  };

  struct Tile {
    int64_t top;
    int64_t bottom;
    int64_t left;
    int64_t right;
  };

  template <class Visit>
  void ForEachRun(int64_t parts, const Visit& visit) const {
    const int64_t size = PackedSize(rows);
    const int64_t part_size = CeilDiv(size, parts);
    ParallelFor(parts, size, [&](int64_t part) {
      const TriangleCell first = TriangleCellAt(part * part_size);
      const int64_t end = Min(size, (part + 1) * part_size);
      for (int64_t row = first.row, begin = first.col; PackedSize(row) + begin < end; ++row, begin = 0) {
        visit(part, Run{row, begin, Min(row + 1, end - PackedSize(row))});
      }
    });
  }

  template <class Visit>
  void ForEachTile(const Visit& visit) const {
    ParallelFor(PackedSize(CeilDiv(rows, kTileSide)), PackedSize(rows), [&](int64_t index) {
      const TriangleCell tile = TriangleCellAt(index);
      const int64_t top = tile.row * kTileSide;
      const int64_t left = tile.col * kTileSide;
      visit(Tile{top, Min(top + kTileSide, rows), left, Min(left + kTileSide, rows)});
    });
  }

  // These take their arguments by value, so that the compiler knows that no store changes them.
  template <class Op, class T, class... In>
  static void MapRun(const Op op, const Run run, T* out, const In*... in) {
#pragma omp simd
    for (int64_t col = run.begin; col < run.end; ++col) out[col] = op(run.row, col, in[col]...);
  }

  template <class T, class Op, class... In>
  static T SumRun(const Op op, const Run run, const In*... in) {
    // With the diagonal apart, the loop is free of the functor's tests for it.
    const int64_t end = Min(run.end, run.row);
    T sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t col = run.begin; col < end; ++col) sum += op(run.row, col, in[col]...);
    return end < run.end ? sum + op(run.row, run.row, in[run.row]...) : sum;
  }

  /// A value below the diagonal stands for two cells, so it adds to two rows of the product.
  template <class T>
  static void MultiplyRows(int64_t begin, int64_t end, const T* packed, const T* x, T* product) {
    for (int64_t top = begin; top < end; top += kBandRows) {
      const bool is_whole = top + kBandRows <= end;
      if (is_whole) MultiplyBand(top, packed, x, product);
      for (int64_t row = top; row < Min(top + kBandRows, end); ++row) {
        const T* values = packed + PackedSize(row);
        T sum = values[row] * x[row];
        for (int64_t col = is_whole ? top : 0; col < row; ++col) {
          sum += values[col] * x[col];
          product[col] += values[col] * x[row];
        }
        product[row] += sum;
      }
    }
  }

  /// The first `top` columns of the four rows from `top` on, which share the loads of x and of the product.
  template <class T>
  static void MultiplyBand(int64_t top, const T* packed, const T* x, T* product) {
    const T* a = packed + PackedSize(top);
    const T* b = packed + PackedSize(top + 1);
    const T* c = packed + PackedSize(top + 2);
    const T* d = packed + PackedSize(top + 3);
    const T x_a = x[top], x_b = x[top + 1], x_c = x[top + 2], x_d = x[top + 3];
    T sum_a = 0, sum_b = 0, sum_c = 0, sum_d = 0;
#pragma omp simd reduction(+ : sum_a, sum_b, sum_c, sum_d)
    for (int64_t col = 0; col < top; ++col) {
      sum_a += a[col] * x[col];
      sum_b += b[col] * x[col];
      sum_c += c[col] * x[col];
      sum_d += d[col] * x[col];
      product[col] += a[col] * x_a + b[col] * x_b + c[col] * x_c + d[col] * x_d;
    }
    product[top] += sum_a;
    product[top + 1] += sum_b;
    product[top + 2] += sum_c;
    product[top + 3] += sum_d;
  }
};

}  // namespace senone::detail
