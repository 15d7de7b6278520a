#pragma once

#include <string_view>
#include <vector>

#include "cudamatrix/io/kaldi-io.h"

// The range that may end an entry of a script: "[0:9]", "[0:9,3:5]" or "[:,3:5]", from 0 and inclusive.

namespace senone {

/// Removes the range from the end of `location` and returns it, with its brackets. Empty if there is none.
std::string_view TakeRange(std::string_view& location);

/// The last row may be up to 3 too far, as times that were rounded to frames make it.
HostMatrix<float> CopyRange(std::string_view range, const HostMatrix<float>& x);
/// A vector's values count as rows.
std::vector<float> CopyRange(std::string_view range, const std::vector<float>& x);

}  // namespace senone
