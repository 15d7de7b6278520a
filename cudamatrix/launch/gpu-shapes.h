#pragma once

#include <cstdint>
#include <span>
#include <vector>

// How the GPU's launchers divide their work among blocks and threads. Only the shape and the card decide, so sums are
// always added in the same order.

namespace senone::detail {

inline constexpr int kBlockThreads = 256;

struct SweepWork {
  /// A row's runs of the neighbouring cells that one thread takes.
  int64_t groups;
  /// In each segment.
  int64_t rows;
  int64_t segments;
  bool has_sums;
  /// Whether a group is 16 bytes, and not one cell.
  bool packed;
  /// Whether the rows should be visited one after another, by blocks that all run at once.
  bool keeps_order;
};

struct SweepShape {
  /// A block's threads across groups, rows and segments.
  unsigned width;
  unsigned height;
  unsigned depth;
  /// Blocks across the same three.
  unsigned tiles;
  unsigned parts;
  unsigned segment_blocks;
};

/// A block's packed groups, and the percentage of the resident blocks to fill.
std::span<const std::vector<int32_t>> GpuSumShapes();

/// `settings` is one of GpuSumShapes. Sums have several parts only where all blocks are resident at once.
SweepShape ShapeOfSweep(const SweepWork& work, int64_t resident_blocks, const std::vector<int32_t>& settings);

struct RowSumShape {
  /// A block's threads along one row: a power of two.
  unsigned lanes;
  unsigned row_blocks;
  /// Blocks that share a row.
  unsigned parts;
};

/// `loads` is how many groups a thread can have in flight.
RowSumShape ShapeOfRowSums(int64_t rows, int64_t groups, int loads, int64_t resident_blocks);

}  // namespace senone::detail
