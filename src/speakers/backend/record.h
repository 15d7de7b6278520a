#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "src/io/line-reader.h"

namespace senone {

/// A line's words, or its cells if a spreadsheet wrote it.
struct Record {
  std::string_view text;
  int64_t line = 0;
  std::vector<std::string_view> fields;
};

/// Sets `record` to the next line that has a field and does not begin with '#'. False if there is none.
bool ReadRecord(LineReader& lines, Record& record);

}  // namespace senone
