#include "cudamatrix/ops/pending-product.h"

namespace senone {
namespace {

/// Without the sweep a product is faster, and shares its work out more evenly. But it takes a launch and a pass more.
int64_t CyclesApart(std::span<const Product> terms, ConstTensorView whole) {
  constexpr int64_t kLaunchCycles = 8000;
  constexpr int64_t kBytesPerCycle = 1200;
  const int64_t step_cycles = terms.size() == 1 ? 620 : 850;  // Of cuBLAS, or of AddUpProducts, for 128 by 128 cells.
  const int64_t cells_per_processor = whole.rows() * whole.cols() / whole.device()->properties().processors;
  return cells_per_processor * StepsOf(terms) * step_cycles / (int64_t{128} * 128) + kLaunchCycles +
         whole.Bytes() / kBytesPerCycle;
}

}  // namespace

bool PendingProduct::Offer(std::span<const Product> terms, TensorView whole) {
  if (!CanTile(terms, whole) || ChooseSweptTiles(terms, whole).cycles > CyclesApart(terms, whole)) return false;
  terms_.assign(terms.begin(), terms.end());
  whole_ = whole;
  return true;
}

OpCost PendingProduct::Cost(const char* name, const OpCost& sweep) const {
  const int result_passes =
      (terms_.front().beta != 0 ? 1 : 0) + (keeps_result_ ? 1 : 0) - 1;  // The sweep counts a read.
  const OpCost own = CostOfTerms(name, terms_, result_passes);
  return {name, own.bytes + sweep.bytes, own.flops + sweep.flops};
}

}  // namespace senone
