#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace senone {

/// A buffer that is in use from one step to another, both included.
struct ArenaRequest {
  int64_t bytes;
  int first_step;
  int last_step;
};

struct ArenaLayout {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Places buffers in one block, aligned, so that those in use at the same step do not overlap.
ArenaLayout LayOutArena(std::span<const ArenaRequest> requests);

}  // namespace senone
