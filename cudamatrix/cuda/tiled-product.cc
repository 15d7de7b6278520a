#include "cudamatrix/launch/tiled-product.cuh"

#include <fmt/core.h>

#include <array>

#include "cudamatrix/cuda/cuda-support.h"
#include "cudamatrix/error.h"
#include "cudamatrix/scalar-math.h"

namespace senone::detail {
namespace {

constexpr int kDepth = ProductTile::kDepth;

/// Cells outside the matrix read as zero, and are not written.
CUtensorMap MapOf(ConstTensorView view, int box_rows) {
  static const auto kEncode =
      OpenCudaLibrary("cuda", 1).Find<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const std::array sizes{static_cast<cuuint64_t>(view.cols()), static_cast<cuuint64_t>(view.rows())};
  const auto pitch = static_cast<cuuint64_t>(view.stride() * SizeOf(view.type()));
  const std::array box{static_cast<cuuint32_t>(TiledProduct::kBoxBytes / SizeOf(view.type())),
                       static_cast<cuuint32_t>(box_rows)};
  const std::array<cuuint32_t, 2> steps{1, 1};
  const auto type =
      view.type() == ElementType::kBf16 ? CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  CUtensorMap map{};
  const CUresult status = kEncode(&map, type, 2, const_cast<void*>(view.data()), sizes.data(), &pitch, box.data(),
                                  steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                  CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw Error(fmt::format("describing a matrix of {} to the GPU: error {}", ShapeText(view.rows(), view.cols()),
                            static_cast<int>(status)));
  }
  return map;
}

TiledProduct::Operand OperandOf(std::span<const Product> products, ConstTensorView Product::* which, bool is_across,
                                int outer) {
  const auto bytes = static_cast<int>((is_across ? RoundUp(outer, 64) : outer) * TiledProduct::kBoxBytes);
  TiledProduct::Operand operand{.terms = {}, .is_across = is_across, .bytes = bytes};
  for (size_t i = 0; i < products.size(); ++i) operand.terms[i] = MapOf(products[i].*which, is_across ? kDepth : outer);
  return operand;
}

}  // namespace

TiledProduct::TiledProduct(std::span<const Product> products, ProductTile tile_shape, int shared_bytes)
    : a(OperandOf(products, &Product::a, products.front().transpose_a, tile_shape.rows)),
      b(OperandOf(products, &Product::b, !products.front().transpose_b, tile_shape.cols)),
      result{},
      tile(tile_shape),
      rows(static_cast<int>(a.is_across ? products.front().a.cols() : products.front().a.rows())),
      terms(static_cast<int>(products.size())),
      steps_per_term(static_cast<int>(CeilDiv(products.front().InnerDim(), kDepth))),
      beta(static_cast<float>(products.front().beta)),
      slot_bytes(a.bytes + b.bytes),
      slots(Min(shared_bytes / slot_bytes, kMostSlots)) {}

void TiledProduct::MakePartOf(ConstTensorView whole, const Product& first) {
  result = MapOf(whole, tile.rows);
  rows = static_cast<int>(whole.rows());
  first_row = static_cast<int>((static_cast<const char*>(first.c.data()) - static_cast<const char*>(whole.data())) /
                               (whole.stride() * SizeOf(whole.type())));
}

}  // namespace senone::detail
