#include "src/io/text.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <fmt/core.h>
#include <utf8proc.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

constexpr std::string_view kWhitespace = " \t\n\v\f\r";

const utf8proc_uint8_t* Bytes(std::string_view text) { return reinterpret_cast<const utf8proc_uint8_t*>(text.data()); }

/// The bytes in the first code point of `text`, or a negative number if it is malformed.
utf8proc_ssize_t FirstCodePointSize(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  return utf8proc_iterate(Bytes(text), std::ssize(text), &code_point);
}

/// The bytes in the whitespace character that begins `text`, or 0 if there is none.
size_t LeadingSpaceSize(std::string_view text) {
  if (text.empty()) return 0;
  if (IsAscii(text.substr(0, 1))) return text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r') ? 1 : 0;
  utf8proc_int32_t code_point = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(Bytes(text), std::ssize(text), &code_point);
  return size > 0 && utf8proc_category(code_point) == UTF8PROC_CATEGORY_ZS ? size : 0;
}

void SkipSpace(std::string_view& text) {
  while (const size_t size = LeadingSpaceSize(text)) text.remove_prefix(size);
}

Error NotUtf8(std::string_view text) { return Error(fmt::format("'{}' is not UTF-8 text", text)); }

std::string Normalized(std::string_view text, utf8proc_option_t form) {
  // Every key of a corpus passes through here, and nearly all are ASCII.
  if (IsAscii(text)) return std::string(text);
  utf8proc_uint8_t* normal = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(Bytes(text), std::ssize(text), &normal, static_cast<utf8proc_option_t>(UTF8PROC_STABLE | form));
  const std::unique_ptr<void, void (*)(void*)> owner(normal, std::free);
  if (size < 0) throw NotUtf8(text);
  return {normal, normal + size};
}

}  // namespace

bool IsAscii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80;
}

std::string_view Trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kWhitespace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kWhitespace) + 1 - first);
}

std::string_view TakeWord(std::string_view& text) {
  SkipSpace(text);
  const std::string_view start = text;
  // Nearly every word is visible ASCII, which this passes over much faster.
  text.remove_prefix(std::ranges::find_if(text, [](signed char byte) { return byte <= ' '; }) - text.begin());
  while (!text.empty() && LeadingSpaceSize(text) == 0) text.remove_prefix(1);
  const std::string_view word = start.substr(0, start.size() - text.size());
  SkipSpace(text);
  return word;
}

std::vector<std::string_view> SplitWords(std::string_view text) {
  std::vector<std::string_view> words;
  for (SkipSpace(text); !text.empty();) words.push_back(TakeWord(text));
  return words;
}

bool IsUtf8Text(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return false;
  if (IsAscii(text)) return true;
  while (!text.empty()) {
    const utf8proc_ssize_t size = FirstCodePointSize(text);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string ComposeAccents(std::string_view text) { return Normalized(text, UTF8PROC_COMPOSE); }

std::string DecomposeAccents(std::string_view text) { return Normalized(text, UTF8PROC_DECOMPOSE); }

std::vector<std::string_view> SplitCodePoints(std::string_view text) {
  std::vector<std::string_view> code_points;
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(code_points.back().size())) {
    const utf8proc_ssize_t size = FirstCodePointSize(rest);
    if (size < 0) throw NotUtf8(text);
    code_points.push_back(rest.substr(0, size));
  }
  return code_points;
}

}  // namespace senone
