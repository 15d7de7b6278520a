#pragma once

#include <string>
#include <vector>

#include "cudamatrix/ceilings.h"
#include "cudamatrix/profiler.h"

namespace senone {

/// Whether the function's bytes would take the device longer than its FLOPs.
bool IsMemoryBound(const FunctionProfile& function, const Ceilings& ceilings);
/// The least time that the ceilings allow the function, over the time that it took.
double ShareOfCeiling(const FunctionProfile& function, const Ceilings& ceilings);

/// An SVG chart of FLOP/s against FLOPs per byte, to be styled by the page. `functions` has the costliest first; those
/// without FLOPs or bytes have no place on it. Empty if none has a place, or if the ceilings are not known.
std::string RooflineChart(const std::vector<FunctionProfile>& functions, const Ceilings& ceilings);

}  // namespace senone
