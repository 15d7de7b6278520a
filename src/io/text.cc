#include "src/io/text.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <fmt/core.h>
#include <utf8proc.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

const utf8proc_uint8_t* Bytes(std::string_view text) { return reinterpret_cast<const utf8proc_uint8_t*>(text.data()); }

/// The bytes in the first code point of `text`, or a negative number if it is malformed.
utf8proc_ssize_t FirstCodePointSize(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  return utf8proc_iterate(Bytes(text), std::ssize(text), &code_point);
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

Error NotUtf8(std::string_view text) { return Error(fmt::format("'{}' is not UTF-8 text", text)); }

}  // namespace

std::string_view Trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kWhitespace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kWhitespace) + 1 - first);
}

std::vector<std::string_view> SplitWords(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = Trim(text); !text.empty(); text = Trim(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(kWhitespace)));
  }
  return words;
}

bool IsUtf8Text(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return false;
  while (!text.empty()) {
    const utf8proc_ssize_t size = FirstCodePointSize(text);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string ComposeAccents(std::string_view text) {
  // Every key of a corpus passes through here, and nearly all are ASCII.
  if (IsAscii(text)) return std::string(text);
  utf8proc_uint8_t* composed = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(Bytes(text), std::ssize(text), &composed,
                                             static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(composed, std::free);
  if (size < 0) throw NotUtf8(text);
  return {composed, composed + size};
}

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
