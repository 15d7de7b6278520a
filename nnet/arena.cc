#include "nnet/arena.h"

#include <algorithm>
#include <numeric>

#include "cudamatrix/memory-pool.h"
#include "cudamatrix/scalar-math.h"

namespace senone {

// Largest first, each at the lowest place that is free for its whole life.
ArenaLayout LayOutArena(std::span<const ArenaRequest> requests) {
  std::vector<size_t> order(requests.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](size_t i) { return requests[i].bytes; });

  ArenaLayout layout{.offsets = std::vector<int64_t>(requests.size())};
  std::vector<size_t> placed;  // By offset.
  for (const size_t index : order) {
    const ArenaRequest& request = requests[index];
    int64_t offset = 0;
    for (const size_t other : placed) {
      if (requests[other].last_step < request.first_step || request.last_step < requests[other].first_step) continue;
      if (offset + request.bytes <= layout.offsets[other]) break;
      offset = std::max(offset, RoundUp(layout.offsets[other] + requests[other].bytes, MemoryPool::kAlignment));
    }
    layout.offsets[index] = offset;
    layout.bytes = std::max(layout.bytes, offset + request.bytes);
    placed.insert(std::ranges::upper_bound(placed, offset, {}, [&](size_t i) { return layout.offsets[i]; }), index);
  }
  return layout;
}

}  // namespace senone
