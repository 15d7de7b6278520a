#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace senone {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
inline constexpr std::string_view kNotUtf8 = "not UTF-8 text; convert it with iconv";

bool IsAscii(std::string_view text);

/// Without ASCII whitespace at either end.
std::string_view Trim(std::string_view text);

/// Removes the first word, and the whitespace around it, from `text`. Unicode spaces such as the no-break space count:
/// they look like any other, so nobody could tell why two words had become one.
std::string_view TakeWord(std::string_view& text);

/// " a  b\t" gives {"a", "b"}. The results point into `text`.
std::vector<std::string_view> SplitWords(std::string_view text);

/// Empty unless the whole of `text` is a number that fits the type.
template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Whether `text` is well-formed UTF-8 with no NUL, which would mark UTF-16 or binary data.
bool IsUtf8Text(std::string_view text);

/// Unicode normal form C, in which composed and decomposed accents are the same bytes. Throws unless `text` is UTF-8.
std::string ComposeAccents(std::string_view text);

/// Normal form D, in which macOS writes the names of files.
std::string DecomposeAccents(std::string_view text);

/// One view into `text` per code point. Throws unless `text` is UTF-8.
std::vector<std::string_view> SplitCodePoints(std::string_view text);

}  // namespace senone
