#include "cudamatrix/launch/gpu-shapes.h"

#include <algorithm>
#include <bit>

#include "cudamatrix/scalar-math.h"

namespace senone::detail {
namespace {

constexpr int64_t kWarp = 32;
constexpr int64_t kMostGridRows = 65535;
constexpr int64_t kMostBlockDepth = 64;

int64_t PowerOfTwoUpTo(int64_t limit) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(limit, 1))));
}

/// How many threads should share the rows of one column.
int64_t RowWays(const SweepWork& work, int64_t resident_threads) {
  constexpr int64_t kMapRowsPerThread = 8;
  constexpr int64_t kLeastSumRowsPerThread = 4;
  const int64_t one_wave = resident_threads / (work.groups * work.segments);
  if (work.has_sums) return std::min(one_wave, CeilDiv(work.rows, kLeastSumRowsPerThread));
  // Short-lived blocks even out best, but a last wave that is nearly empty is costly when there are few.
  const int64_t many_waves = CeilDiv(work.rows, kMapRowsPerThread);
  return !work.keeps_order && many_waves >= 4 * one_wave ? many_waves : std::min(one_wave, work.rows);
}

}  // namespace

std::span<const std::vector<int32_t>> GpuSumShapes() {
  static const std::vector<std::vector<int32_t>> kShapes{{8, 100},  {8, 50},  {8, 25},   {4, 100}, {4, 50},
                                                         {16, 100}, {16, 50}, {32, 100}, {32, 50}};
  return kShapes;
}

SweepShape ShapeOfSweep(const SweepWork& work, int64_t resident_blocks, const std::vector<int32_t>& settings) {
  resident_blocks = CeilDiv(resident_blocks * settings[1], 100);
  const int64_t ways = std::max<int64_t>(RowWays(work, resident_blocks * kBlockThreads), 1);
  // Sums take tall, narrow blocks, which leave few parts to add up. Rows of single cells need not start on a sector of
  // memory, so long ones are cut in few places.
  const int64_t widest = work.packed ? (work.has_sums ? settings[0] : kWarp)
                                     : (work.has_sums ? (work.groups < 1024 ? kWarp : 128) : kBlockThreads);
  // Tiles are of even size, and start on whole sectors of memory. A row that would leave one ragged stays whole.
  const bool whole = work.groups <= widest || (work.groups <= kWarp && work.groups % widest != 0);
  int64_t width =
      whole ? work.groups : RoundUp(CeilDiv(work.groups, CeilDiv(work.groups, widest)), Min<int64_t>(widest, 8));
  int64_t height = kBlockThreads / width;
  int64_t depth = 1;
  int64_t parts = 1;
  if (ways < height) {
    height = PowerOfTwoUpTo(ways);
    width = std::min(work.groups, kBlockThreads / height);
    depth = std::min({kBlockThreads / (width * height), work.segments, kMostBlockDepth});
  } else {
    const int64_t resident_parts =
        std::max<int64_t>(resident_blocks / (CeilDiv(work.groups, width) * work.segments), 1);
    parts = std::min(CeilDiv(ways, height), kMostGridRows);
    if (work.has_sums || parts < 2 * resident_parts) parts = std::min(parts, resident_parts);
    if (work.has_sums && parts == 2 && work.rows <= 8 * height) parts = 1;  // Joining them would take longer.
  }
  const auto count = [](int64_t n) { return static_cast<unsigned>(n); };
  return {count(width), count(height),
          count(depth), count(CeilDiv(work.groups, width)),
          count(parts), count(CeilDiv(work.segments, depth))};
}

RowSumShape ShapeOfRowSums(int64_t rows, int64_t groups, int loads, int64_t resident_blocks) {
  // Neighbouring lanes read neighbouring groups, so too few of them would waste memory sectors.
  int64_t lanes =
      std::min<int64_t>(PowerOfTwoUpTo(std::max(groups / loads, std::min<int64_t>(groups, loads))), kBlockThreads);
  // With rows to spare, threads do better to go further along a row than to add up with more neighbours.
  while (lanes > kWarp && rows * lanes >= 8 * resident_blocks * kBlockThreads) lanes /= 2;
  const int64_t row_blocks = CeilDiv(rows, kBlockThreads / lanes);
  const int64_t parts = lanes < kBlockThreads ? 1 : std::min(resident_blocks / row_blocks, groups / (lanes * loads));
  return {static_cast<unsigned>(lanes), static_cast<unsigned>(row_blocks),
          static_cast<unsigned>(parts <= 2 && groups <= 2 * lanes * loads ? 1 : std::max<int64_t>(parts, 1))};
}

}  // namespace senone::detail
