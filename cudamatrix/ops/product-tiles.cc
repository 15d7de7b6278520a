#include "cudamatrix/ops/product-tiles.h"

#include <algorithm>
#include <vector>

#include "cudamatrix/scalar-math.h"

namespace senone {
namespace {

bool IsAligned(ConstTensorView view) {
  return reinterpret_cast<uintptr_t>(view.data()) % 16 == 0 && view.stride() * SizeOf(view.type()) % 16 == 0;
}

int64_t DistinctBytes(ConstTensorView view) { return view.Widened(Min(view.cols(), view.stride())).Bytes(); }

}  // namespace

bool CanTile(std::span<const Product> terms, ConstTensorView whole) {
  constexpr int64_t kMostRows = int64_t{1} << 30U;
  const auto suits = [](const Product& term) {
    return term.a.type() == ElementType::kBf16 && IsAligned(term.a) && IsAligned(term.b) && term.c.Bytes() > 0 &&
           term.a.rows() <= kMostRows && (term.beta == 0 || term.c.type() == ElementType::kBf16);
  };
  return whole.device()->properties().fuses_products && terms.size() <= kMostTiledTerms &&
         std::ranges::all_of(terms, suits) && IsAligned(whole) && whole.cols() % 8 == 0;
}

int64_t StepsOf(std::span<const Product> terms) {
  return std::ssize(terms) * CeilDiv(terms.front().InnerDim(), ProductTile::kDepth);
}

OpCost CostOfTerms(const char* name, std::span<const Product> terms, int64_t result_passes) {
  const Product& first = terms.front();
  const int64_t own_operands = first.transpose_a ? 1 : std::ssize(terms);
  const int64_t bytes =
      DistinctBytes(first.a) + own_operands * DistinctBytes(first.b) + result_passes * first.c.Bytes();
  return {
      name, static_cast<double>(bytes),
      2 * static_cast<double>(first.c.rows() * first.c.cols()) * static_cast<double>(first.InnerDim() * terms.size())};
}

SweptTiles ChooseSweptTiles(std::span<const Product> terms, ConstTensorView whole) {
  const int64_t processors = whole.device()->properties().processors;
  const auto with_side = [&](int side, int64_t step_cycles) {
    const int64_t across = CeilDiv(whole.cols(), side);
    const int64_t tiles_down = CeilDiv(whole.rows(), side);
    const int64_t tiles_per_block = CeilDiv(tiles_down, Max<int64_t>(processors / across, 1));
    const int64_t rounds = CeilDiv(across, processors) * tiles_per_block;
    return SweptTiles{side, across, CeilDiv(tiles_down, tiles_per_block), rounds * (StepsOf(terms) + 1) * step_cycles};
  };
  return std::ranges::min({with_side(128, 660), with_side(64, 340)}, {}, &SweptTiles::cycles);
}

WideTiles ChooseWideTiles(const Device& device, int64_t rows, int64_t cols, int64_t count, int64_t steps,
                          bool may_split) {
  constexpr int64_t kLeastStepsPerPart = 4;
  constexpr int64_t kPartialSumsPerCycle = 200;
  const int64_t processors = device.properties().processors;
  std::vector<WideTiles> choices;
  for (const int width : kTileWidths) {
    const ProductTile tile{rows <= 64 ? 64 : 128, width};
    const int64_t tiles = count * CeilDiv(rows, tile.rows) * CeilDiv(cols, width);
    const int64_t most_parts = may_split ? Max<int64_t>(Min(processors / tiles, steps / kLeastStepsPerPart), 1) : 1;
    const int64_t steps_per_part = CeilDiv(steps, most_parts);
    const int64_t parts = CeilDiv(steps, steps_per_part);
    // A step waits for the tensor cores or for its loads, and starting and storing a tile take about as long as six.
    const int64_t step_cycles = Max(tile.rows * width / 32, (tile.rows + width) * 5 / 2);
    const int64_t cycles = CeilDiv(tiles * parts, processors) * (steps_per_part + 6) * step_cycles +
                           (parts - 1) * count * rows * cols / kPartialSumsPerCycle;
    choices.push_back({tile, static_cast<int>(parts), cycles, tiles * parts > processors && width == 64});
  }
  return std::ranges::min(choices, {}, &WideTiles::cycles);
}

}  // namespace senone
