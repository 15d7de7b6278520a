#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace senone {

/// Throws unless `text` is JSON that is nested at most 100 deep: copying, comparing and printing a value recurse.
nlohmann::json ParseJson(std::string_view text);

/// Throws if `json` holds a floating-point number beyond the range of an int, as which it then cannot safely be read.
void RefuseHugeFloats(const nlohmann::json& json);

}  // namespace senone
