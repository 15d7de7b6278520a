#pragma once

#include <vector>

#include "tests/nnet/test-model.h"

namespace senone {

/// Every component, loss and way to join them: once at odd widths, and once at the multiples of 8 that take the wide
/// loads and the single products.
std::vector<Problem> SmallProblems();

/// Seeded chains of layers, with skips.
std::vector<Problem> RandomProblems();

/// Large enough for several threads, blocks and warps.
std::vector<Problem> LargeProblems();

/// For a failure's trace.
std::string Describe(const Problem& problem);

}  // namespace senone
