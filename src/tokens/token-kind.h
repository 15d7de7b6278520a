#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "src/io/text-list.h"

namespace senone {

enum class TokenKind : uint8_t { kWords, kCharacters, kPhones, kSubwords };

/// "words", "characters", "phones" or "subwords".
std::string_view TokenKindName(TokenKind kind);

/// The inverse of TokenKindName. Throws on any other name.
TokenKind ParseTokenKind(std::string_view name);

/// Words for a small closed vocabulary, such as digits or commands; subwords for much text in a small alphabet;
/// characters otherwise.
TokenKind ChooseTokenKind(const TextList& transcripts);

}  // namespace senone
