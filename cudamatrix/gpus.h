#pragma once

#include <cstdint>

namespace senone {

/// How many this process is shown.
int CountGpus();
/// On the one that it has opened.
int64_t FreeGpuBytes();

}  // namespace senone
