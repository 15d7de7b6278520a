#pragma once

#include "cudamatrix/cpu/bf16-blocks.h"

namespace senone::detail {

/// Of the square of the result that stays in AMX's registers.
inline constexpr int64_t kAmxSide = 2 * kLanes;

/// Whether the processor has AMX, and the system lets this program use it.
bool MayUseAmx();

/// Multiplies rows that lie along the inner dimension by a packed block of `cols` columns. It reads whole lines of at
/// least kAmxSide rows.
template <class T>
void MultiplyBlockWithAmx(const Slab& a, const Line* panels, int64_t cols, int64_t lines, const Target<T>& c,
                          Prefetcher next);

}  // namespace senone::detail
