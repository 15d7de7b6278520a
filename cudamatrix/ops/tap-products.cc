#include "cudamatrix/ops/tap-products.h"

#include <algorithm>
#include <vector>

#include "cudamatrix/launch/dispatch.h"
#ifdef __CUDACC__
#include "cudamatrix/launch/column-sums-gpu.cuh"
#include "cudamatrix/launch/tap-product-gpu.cuh"
#endif

namespace senone {
namespace {

#ifdef __CUDACC__

detail::TiledProduct Tiled(std::span<const Product> terms, const WideTiles& tiling) {
  return {terms, tiling.tile, (tiling.shares_processors ? 110 : 224) << 10};
}

template <class T>
void Run(const char* name, const Device& device, const detail::TiledProduct& product, const WideTiles& tiling,
         const detail::TapResult<T>& result) {
  detail::LaunchTapProduct<T, kTileWidths[0], kTileWidths[1], kTileWidths[2], kTileWidths[3], kTileWidths[4]>(
      name, device, product, tiling.parts, result);
}

#endif

}  // namespace

void AddUpProducts(const char* name, std::span<const Product> terms, TensorView whole) {
  Device& device = *whole.device();
  const Product& first = terms.front();
  device.Launch(CostOfTerms(name, terms, first.beta == 0 ? 1 : 2), [&] {
    SENONE_ON_GPU(name, {
      const WideTiles tiling =
          ChooseWideTiles(device, whole.rows(), whole.cols(), 1, StepsOf(terms), /*may_split=*/false);
      detail::TiledProduct product = Tiled(terms, tiling);
      product.MakePartOf(whole, first);
      Run<Bf16>(name, device, product, tiling,
                {.data = whole.As<Bf16>().data(), .cols = static_cast<int>(whole.cols()), .row_step = whole.stride()});
    });
  });
}

void SetProductsSideBySide(const char* name, std::span<const Product> terms, MatrixView<float> whole) {
  Device& device = *whole.device();
  const int64_t count = std::ssize(terms);
  const int64_t cols = whole.cols() / count;
  const int64_t steps = StepsOf(terms) / count;
  const WideTiles straight = ChooseWideTiles(device, whole.rows(), cols, count, steps, /*may_split=*/true);
  const WideTiles turned = ChooseWideTiles(device, cols, whole.rows(), count, steps, /*may_split=*/true);
  const bool turns = turned.cycles < straight.cycles && whole.rows() % 8 == 0;
  [[maybe_unused]] const WideTiles& tiling = turns ? turned : straight;
  std::vector<Product> products(terms.begin(), terms.end());
  if (turns) std::ranges::for_each(products, [](Product& product) { std::swap(product.a, product.b); });

  device.Launch(CostOfTerms(name, terms, count), [&] {
    SENONE_ON_GPU(name, {
      const VectorView all(device, whole.data(), whole.rows() * whole.cols());
      detail::PartialSums<float, 1> partial;
      if (tiling.parts > 1) partial = partial.Allocate(device, 1, tiling.parts, all.size());
      Run<float>(name, device, Tiled(products, tiling), tiling,
                 {.data = tiling.parts > 1 ? partial.values : whole.data(),
                  .cols = static_cast<int>(turns ? whole.rows() : cols),
                  .row_step = turns ? 1 : whole.cols(),
                  .col_step = turns ? whole.cols() : 1,
                  .term_step = cols,
                  .part_step = all.size()});
      detail::FinishParts(name, Over(all), partial, Into(all));
    });
  });
}

}  // namespace senone
