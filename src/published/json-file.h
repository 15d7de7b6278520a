#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string>

#include "cudamatrix/error.h"
#include "src/io/json.h"

namespace senone {

using Json = nlohmann::json;

/// Throws, naming the file, unless it holds a JSON object.
Json ReadJsonObject(const std::filesystem::path& path);
void WriteJson(const std::filesystem::path& path, const Json& json);

/// Leaves `value` as it is if the key is absent or null. Throws, naming the key, if it has another type.
template <class T>
void ReadSetting(const Json& object, const std::string& key, T& value) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return;
  try {
    RefuseHugeFloats(*found);
    T read = found->template get<T>();
    // The conversion alone would cut 2.5 or 2^40 down to an int.
    if (Json(read) == *found) return void(value = std::move(read));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is reported below.
  }
  throw Error(fmt::format("'{}' cannot be {:.80}", key, found->dump()));
}

}  // namespace senone
