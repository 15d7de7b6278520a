#pragma once

#include "cudamatrix/device.h"

namespace senone {

/// The best rates that a device reaches, which bound those of every operation on data larger than its caches.
struct Ceilings {
  /// Of a large copy within the device, counting what is read and what is written.
  double bytes_per_second;
  /// Of a large square product.
  double flops_per_second;
};

/// Measures both, with a product of `type`. It takes about a second, and up to 2 GiB of the device's memory.
Ceilings MeasureCeilings(Device& device, ElementType type);

}  // namespace senone
