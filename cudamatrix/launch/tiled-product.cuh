#pragma once

#include <cuda.h>

#include <span>

#include "cudamatrix/ops/product-tiles.h"

namespace senone::detail {

/// Products of one shape, as Hopper's copy engine takes them. It moves boxes whose rows have kBoxBytes.
struct TiledProduct {
  static constexpr int kBoxBytes = 128;
  static constexpr int kMostSlots = 10;

  struct Operand {
    CUtensorMap terms[kMostTiledTerms];
    /// Whether its rows run along the outer dimension. A step then has a box for each 64 of that, and otherwise one.
    bool is_across;
    /// Of a step.
    int bytes;
  };

  /// Takes as many slots of shared memory as fit in `shared_bytes`.
  TiledProduct(std::span<const Product> products, ProductTile tile_shape, int shared_bytes);
  /// The terms' results are rows of `whole`, whose tiles are then made instead.
  void MakePartOf(ConstTensorView whole, const Product& first);

  Operand a;
  Operand b;
  /// Of the whole.
  CUtensorMap result;
  ProductTile tile;
  int rows;
  int terms;
  int steps_per_term;
  float beta;
  /// Of the whole, where the products' rows begin.
  int first_row = 0;
  /// A slot holds a step of both operands.
  int slot_bytes;
  int slots;
};

}  // namespace senone::detail
