#pragma once

#include <string_view>
#include <vector>

#include "cudamatrix/io/kaldi-io.h"

// The range that may end an entry of a script: "[0:9]", "[0:9,3:5]" or "[:,3:5]", from 0 and inclusive.

namespace senone {

/// Removes the range from the end of `location` and returns it, with its brackets. Empty if there is none.
std::string_view TakeRange(std::string_view& location);

/// Cuts `x` down to `range`. Its last row may be up to 3 too far, as times that were rounded to frames make it.
void KeepRange(std::string_view range, HostMatrix<float>& x);
/// A vector's values count as rows.
void KeepRange(std::string_view range, std::vector<float>& x);

}  // namespace senone
