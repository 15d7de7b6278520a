#pragma once

#include <string_view>

#include "src/io/text-table.h"

namespace senone {

/// A table's script: on each line a key, and the extended file name of its object. `name` is an extended file name too.
TextTable ReadScript(std::string_view name);

}  // namespace senone
