#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "src/io/text-list.h"
#include "src/tokens/token-set.h"

namespace senone {

/// One code point for another, in any script. They throw unless `text` is UTF-8.
std::string ToLowerCase(std::string_view text);
std::string ToUpperCase(std::string_view text);
/// Lower case by way of upper case, so that the two forms of a Greek sigma become one.
inline std::string FoldCase(std::string_view text) { return ToLowerCase(ToUpperCase(text)); }

/// A set with the ids of `tokens` that encodes every transcript: `tokens` itself, or else its words or characters
/// relabelled in lower or in upper case. Empty if none does, as when a set of one case meets mixed-case transcripts.
std::optional<TokenSet> CoverInAnyCase(const TokenSet& tokens, const TextList& transcripts);

}  // namespace senone
