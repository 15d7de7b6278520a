#include "src/tokens/token-set.h"

#include <set>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

constexpr std::string_view kBlank = "<blk>";
constexpr std::string_view kWordGap = "▁";
constexpr std::string_view kLiteralWordGap = "<U+2581>";

std::vector<std::string> Spell(TokenKind kind, std::string_view transcript) {
  const std::string composed = ComposeAccents(transcript);
  std::vector<std::string> symbols;
  for (const std::string_view word : SplitWords(composed)) {
    if (kind == TokenKind::kWords) {
      symbols.emplace_back(kWordGap).append(word);
      continue;
    }
    if (!symbols.empty()) symbols.emplace_back(kWordGap);
    for (const std::string_view character : SplitCodePoints(word)) {
      symbols.emplace_back(character == kWordGap ? kLiteralWordGap : character);
    }
  }
  return symbols;
}

bool IsSymbolOfKind(TokenKind kind, std::string_view symbol) {
  if (!IsUtf8Text(symbol) || SplitWords(symbol) != std::vector{symbol}) return false;
  if (kind == TokenKind::kWords) return symbol.starts_with(kWordGap) && symbol != kWordGap;
  return symbol == kLiteralWordGap || SplitCodePoints(symbol).size() == 1;
}

}  // namespace

TokenSet::TokenSet(TokenKind kind, std::vector<std::string> symbols) : kind_(kind), symbols_(std::move(symbols)) {
  if (symbols_.size() < 2 || symbols_[kBlankId] != kBlank) {
    throw Error(fmt::format("tokens: expected {} and then at least one symbol", kBlank));
  }
  for (int32_t id = kBlankId + 1; id < Size(); ++id) {
    const std::string& symbol = symbols_[id];
    if (!IsSymbolOfKind(kind, symbol)) {
      throw Error(fmt::format("tokens: symbol {}, '{}', cannot be in a set of {}", id, symbol, TokenKindName(kind)));
    }
    const auto [first, is_new] = ids_.emplace(symbol, id);
    if (!is_new) throw Error(fmt::format("tokens: symbols {} and {} are both '{}'", first->second, id, symbol));
  }
}

TokenSet TokenSet::FromTranscripts(TokenKind kind, std::span<const std::string> transcripts) {
  std::set<std::string> seen;
  for (const std::string& transcript : transcripts) {
    for (std::string& symbol : Spell(kind, transcript)) seen.insert(std::move(symbol));
  }
  if (seen.empty()) throw Error("the transcripts hold no word");
  std::vector<std::string> symbols{std::string(kBlank)};
  symbols.insert(symbols.end(), seen.begin(), seen.end());
  return {kind, std::move(symbols)};
}

std::optional<std::vector<int32_t>> TokenSet::Encode(std::string_view transcript, std::string* unknown) const {
  std::vector<int32_t> ids;
  for (const std::string& symbol : Spell(kind_, transcript)) {
    const auto found = ids_.find(symbol);
    if (found == ids_.end()) {
      if (unknown != nullptr) *unknown = symbol;
      return std::nullopt;
    }
    ids.push_back(found->second);
  }
  return ids;
}

std::string TokenSet::Decode(std::span<const int32_t> ids) const {
  std::string text;
  for (const int32_t id : ids) {
    if (id < 0 || id >= Size()) throw Error(fmt::format("tokens: id {} is outside a set of {}", id, Size()));
    if (id == kBlankId) continue;
    std::string_view symbol = symbols_[id];
    if (symbol == kLiteralWordGap) {
      symbol = kWordGap;
    } else if (symbol.starts_with(kWordGap)) {
      symbol.remove_prefix(kWordGap.size());
      if (!text.ends_with(' ')) text += ' ';
    }
    text += symbol;
  }
  return std::string(Trim(text));
}

}  // namespace senone
