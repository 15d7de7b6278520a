#include "src/io/line-reader.h"

#include <algorithm>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

/// Removes `text` up to and including the first `ending`, and returns what came before that.
std::string_view TakeUntil(char ending, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(ending));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace

std::optional<std::string_view> LineReader::Next() {
  const std::optional<std::string_view> line = NextBytes();
  if (line && !IsUtf8Text(*line)) throw Error(fmt::format("{}:{}: {}", name_, number_, kNotUtf8));
  return line;
}

std::optional<std::string_view> LineReader::NextBytes() {
  if (before_feed_.empty()) {
    if (rest_.empty()) return std::nullopt;
    before_feed_ = TakeUntil('\n', rest_);
  }
  std::string_view line = TakeUntil('\r', before_feed_);
  ++number_;
  // On any line, because files are often joined with cat.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

}  // namespace senone
