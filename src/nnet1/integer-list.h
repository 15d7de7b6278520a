#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {

/// "1:3:5" or "1,3,5". Throws unless there is at least one.
inline std::vector<int32_t> ParseIntegerList(std::string_view text) {
  std::vector<int32_t> values;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of(":,", start), text.size());
    const std::optional<int32_t> value = ParseNumber<int32_t>(text.substr(start, end - start));
    if (!value) throw Error(fmt::format("'{}' is not a list of integers such as 1:3", text));
    values.push_back(*value);
    start = end + 1;
  }
  return values;
}

}  // namespace senone
