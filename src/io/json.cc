#include "src/io/json.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "cudamatrix/error.h"

namespace senone {
namespace {

// The parser's callback could check this, but takes quadratic time over an object of many objects.
void CheckDepth(const nlohmann::json& json, int depth) {
  constexpr int kMaxDepth = 100;
  if (!json.is_structured()) return;
  if (depth > kMaxDepth) throw Error(fmt::format("it is nested more than {} deep", kMaxDepth));
  for (const nlohmann::json& part : json) CheckDepth(part, depth + 1);
}

}  // namespace

nlohmann::json ParseJson(std::string_view text) try {
  nlohmann::json json = nlohmann::json::parse(text);
  CheckDepth(json, 1);
  return json;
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
