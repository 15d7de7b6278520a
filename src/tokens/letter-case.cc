#include "src/tokens/letter-case.h"

#include <algorithm>
#include <array>
#include <set>

#include <utf8proc.h>

#include "src/io/code-point.h"
#include "src/io/text.h"

namespace senone {
namespace {

std::string MapCodePoints(std::string_view text, utf8proc_int32_t (*map)(utf8proc_int32_t)) {
  std::string mapped;
  for (const std::string_view character : SplitCodePoints(text)) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    mapped.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(map(CodePointOf(character)), bytes.data()));
  }
  return mapped;
}

using CaseChange = std::string (*)(std::string_view);

/// A symbol stays if its new form is taken, or belongs to another letter, as Σ does to σ and not to ς.
TokenSet Relabelled(const TokenSet& tokens, CaseChange change, CaseChange change_back) {
  std::vector<std::string> symbols = tokens.Symbols();
  std::set<std::string> taken(symbols.begin(), symbols.end());
  for (int32_t id = 0; id < tokens.Size(); ++id) {
    std::string& symbol = symbols[id];
    const bool shows_its_text = !tokens.Text(id).empty() && symbol.ends_with(tokens.Text(id));
    const std::string changed = change(symbol);
    const bool same_letter = tokens.Kind() == TokenKind::kWords || change_back(changed) == symbol;
    if (shows_its_text && same_letter && taken.insert(changed).second) symbol = changed;
  }
  return {tokens.Kind(), std::move(symbols)};
}

}  // namespace

std::string ToLowerCase(std::string_view text) { return MapCodePoints(text, utf8proc_tolower); }

std::string ToUpperCase(std::string_view text) { return MapCodePoints(text, utf8proc_toupper); }

std::optional<TokenSet> CoverInAnyCase(const TokenSet& tokens, const TextList& transcripts) {
  std::vector candidates{tokens};
  if (tokens.Kind() == TokenKind::kWords || tokens.Kind() == TokenKind::kCharacters) {
    candidates.push_back(Relabelled(tokens, ToLowerCase, ToUpperCase));
    candidates.push_back(Relabelled(tokens, ToUpperCase, ToLowerCase));
  }
  for (const TokenSet& candidate : candidates) {
    const auto encodes = [&](std::string_view transcript) { return candidate.Encode(transcript).has_value(); };
    if (std::ranges::all_of(transcripts.All(), encodes)) return candidate;
  }
  return std::nullopt;
}

}  // namespace senone
