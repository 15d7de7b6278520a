#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "cudamatrix/device.h"

// How Hopper's own kernels cut products into tiles. They take terms of one shape, with alphas of 1. Terms that add up
// share their c, which is some of the rows of a `whole`, and the first one's beta counts.

namespace senone {

inline constexpr int kMostTiledTerms = 5;
inline constexpr std::array kTileWidths{64, 128, 160, 192, 256};

/// The part of a result that a block makes at a time.
struct ProductTile {
  /// How much of the inner dimension a step takes.
  static constexpr int kDepth = 64;

  int rows;
  int cols;
};

/// The rows of an operand may overlap.
bool CanTile(std::span<const Product> terms, ConstTensorView whole);
int64_t StepsOf(std::span<const Product> terms);
/// For terms that read nearly the same activations, and pass over a matrix like their c so many times.
OpCost CostOfTerms(const char* name, std::span<const Product> terms, int64_t result_passes);

// Cycles are estimates, fitted to an H100.

/// Squares, of which a block makes every `down`th in a column.
struct SweptTiles {
  int side;
  int64_t across;
  int64_t down;
  int64_t cycles;
};
SweptTiles ChooseSweptTiles(std::span<const Product> terms, ConstTensorView whole);

/// A block makes one.
struct WideTiles {
  ProductTile tile;
  /// That share the inner dimension.
  int parts;
  int64_t cycles;
  bool shares_processors;
};
/// For `count` results of one shape, which each take `steps`.
WideTiles ChooseWideTiles(const Device& device, int64_t rows, int64_t cols, int64_t count, int64_t steps,
                          bool may_split);

}  // namespace senone
