#pragma once

#include <malloc.h>

namespace senone {

/// For the rest of the program. Getting fresh pages for each recording would take as long as its features do.
inline void KeepFreedMemory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

}  // namespace senone
