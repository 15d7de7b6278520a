#include "src/io/json.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "cudamatrix/error.h"

namespace senone {
namespace {

/// Before parsing, which would take a hundred bytes for each bracket.
void CheckNesting(std::string_view text) {
  constexpr int kDeepest = 100;
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kDeepest)
      throw Error(fmt::format("it is nested more than {} deep", kDeepest));
  }
}

}  // namespace

nlohmann::json ParseJson(std::string_view text) try {
  CheckNesting(text);
  return nlohmann::json::parse(text);
} catch (const nlohmann::json::exception& error) {
  throw Error(fmt::format("it is not JSON: {:.300}", error.what()));
}

void RefuseHugeFloats(const nlohmann::json& json) {
  if (json.is_structured()) {
    for (const nlohmann::json& part : json) RefuseHugeFloats(part);
  } else if (json.is_number_float() && std::abs(json.get<double>()) > std::numeric_limits<int>::max()) {
    throw Error(fmt::format("the number {} is out of range", json.dump()));
  }
}

}  // namespace senone
