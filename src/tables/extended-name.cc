#include "src/tables/extended-name.h"

#include <optional>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {

ExtendedName ExtendedName::ForReading(std::string_view text) {
  text = Trim(text);
  if (text.empty() || text == "-") return {};
  if (text.starts_with('|')) throw Error(fmt::format("cannot read from '{}': write the '|' after the command", text));
  if (text.ends_with('|')) return {Kind::kCommand, std::string(Trim(text.substr(0, text.size() - 1)))};
  if (const size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    const std::optional<int64_t> offset = ParseNumber<int64_t>(text.substr(colon + 1));
    if (offset && *offset >= 0) return {Kind::kFile, std::string(text.substr(0, colon)), *offset};
  }
  return {Kind::kFile, std::string(text)};
}

ExtendedName ExtendedName::ForWriting(std::string_view text) {
  text = Trim(text);
  if (text.starts_with('|')) return {Kind::kCommand, std::string(Trim(text.substr(1)))};
  if (text.ends_with('|')) throw Error(fmt::format("cannot write to '{}': write the '|' before the command", text));
  ExtendedName name = ForReading(text);
  if (name.kind == Kind::kFile && name.target != text) {
    throw Error(fmt::format("cannot write to '{}': a name that ends in ':NUMBER' means an offset to read at", text));
  }
  return name;
}

}  // namespace senone
