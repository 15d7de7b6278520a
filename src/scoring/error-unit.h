#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "src/io/text-list.h"

namespace senone {

/// What errors are counted in. Phones are written as words are.
enum class ErrorUnit : uint8_t { kWords, kCharacters, kPhones };

/// "words", "characters" or "phones".
std::string_view UnitName(ErrorUnit unit);

/// "WER", "CER" or "PER".
std::string_view RateName(ErrorUnit unit);

/// Characters for transcripts mostly in a script that has no spaces between words, such as Chinese; words otherwise.
ErrorUnit ChooseErrorUnit(const TextList& transcripts);

/// The words of `text`, or its code points other than spaces. They point into `text`.
std::vector<std::string_view> SplitUnits(std::string_view text, ErrorUnit unit);

}  // namespace senone
