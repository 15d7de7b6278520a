#include "src/tokens/token-set.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"
#include "src/tokens/lexicon.h"
#include "src/tokens/subword-model.h"
#include "src/tokens/symbols.h"
#include "src/tokens/word-counts.h"

namespace senone {
namespace {

std::string WithGap(std::string_view text) { return std::string(kWordGapSymbol).append(text); }

std::vector<std::string> CharacterSymbols(std::string_view word) {
  std::vector<std::string> symbols;
  for (const std::string_view character : SplitCodePoints(word))
    symbols.emplace_back(character == kWordGapSymbol ? kLiteralWordGapSymbol : character);
  return symbols;
}

std::vector<std::string> SubwordSymbols(const SubwordModel& model, std::string_view word) {
  if (std::optional<std::vector<std::string>> pieces = model.Split(word)) return *std::move(pieces);
  std::vector<std::string> symbols = CharacterSymbols(word);
  symbols.emplace(symbols.begin(), kWordGapSymbol);
  return symbols;
}

std::vector<std::string> PhoneSymbols(const Lexicon& lexicon) {
  std::vector<std::string> symbols{std::string(kBlankSymbol)};
  for (const std::string& phone : lexicon.Phones()) symbols.push_back(WithGap(phone));
  return symbols;
}

void AppendPhones(const Lexicon::Pronunciation& pronunciation, std::vector<int32_t>& ids) {
  for (const int32_t phone : pronunciation) ids.push_back(TokenSet::kBlankId + 1 + phone);
}

bool IsOneWord(std::string_view symbol) { return IsUtf8Text(symbol) && SplitWords(symbol) == std::vector{symbol}; }

bool IsSpecial(TokenKind kind, std::string_view symbol) {
  if (kind != TokenKind::kCharacters || symbol.size() <= 2 || symbol == kLiteralWordGapSymbol) return false;
  return (symbol.front() == '<' && symbol.back() == '>') || (symbol.front() == '[' && symbol.back() == ']');
}

bool IsSymbolOfKind(TokenKind kind, std::string_view symbol) {
  if (!IsOneWord(symbol) || symbol == kBlankSymbol) return false;
  if (kind == TokenKind::kSubwords) return true;
  if (kind == TokenKind::kCharacters) return symbol == kWordGapSymbol || !symbol.starts_with(kWordGapSymbol);
  return symbol.starts_with(kWordGapSymbol) && symbol != kWordGapSymbol;
}

}  // namespace

TokenSet::TokenSet(TokenKind kind, std::vector<std::string> symbols)
    : TokenSet(kind, std::move(symbols), nullptr, nullptr) {}

TokenSet::TokenSet(TokenKind kind, std::vector<std::string> symbols, std::shared_ptr<const Lexicon> lexicon,
                   std::shared_ptr<const SubwordModel> subwords)
    : kind_(kind), symbols_(std::move(symbols)), lexicon_(std::move(lexicon)), subwords_(std::move(subwords)) {
  if (kind == TokenKind::kPhones && (!lexicon_ || symbols_ != PhoneSymbols(*lexicon_)))
    throw Error("tokens: phones need the lexicon that they come from");
  if (kind == TokenKind::kSubwords && !subwords_) throw Error("tokens: subwords need their SentencePiece model");
  if (symbols_.size() < 2 || symbols_[kBlankId] != kBlankSymbol) {
    throw Error(fmt::format("tokens: expected {} and then at least one symbol", kBlankSymbol));
  }
  for (int32_t id = kBlankId + 1; id < Size(); ++id) {
    const std::string& symbol = symbols_[id];
    if (!IsSymbolOfKind(kind, symbol)) {
      throw Error(fmt::format("tokens: symbol {}, '{}', cannot be in a set of {}", id, symbol, TokenKindName(kind)));
    }
    if (IsSpecial(kind, symbol)) continue;
    const auto [first, is_new] = ids_.emplace(symbol, id);
    if (!is_new) throw Error(fmt::format("tokens: symbols {} and {} are both '{}'", first->second, id, symbol));
    if (kind == TokenKind::kCharacters) longest_symbol_ = std::max(longest_symbol_, SplitCodePoints(Text(id)).size());
  }
}

TokenSet TokenSet::FromTranscripts(TokenKind kind, const TextList& transcripts) {
  std::set<std::string> seen;
  for (const auto& [word, count] : WordCounts(transcripts).counts) {
    if (kind == TokenKind::kWords) {
      seen.insert(WithGap(word));
    } else {
      for (std::string& symbol : CharacterSymbols(word)) seen.insert(std::move(symbol));
    }
  }
  if (seen.empty()) throw Error("the transcripts hold no word");
  const auto has_gap = [](std::string_view transcript) { return SplitWords(transcript).size() > 1; };
  if (kind == TokenKind::kCharacters && std::ranges::any_of(transcripts.All(), has_gap)) seen.emplace(kWordGapSymbol);
  std::vector<std::string> symbols{std::string(kBlankSymbol)};
  symbols.insert(symbols.end(), seen.begin(), seen.end());
  return {kind, std::move(symbols)};
}

TokenSet TokenSet::FromLexicon(Lexicon lexicon) {
  const auto shared = std::make_shared<const Lexicon>(std::move(lexicon));
  return {TokenKind::kPhones, PhoneSymbols(*shared), shared, nullptr};
}

TokenSet TokenSet::FromSubwords(SubwordModel model, const TextList& transcripts) {
  std::set<std::string> added;
  for (const auto& [word, count] : WordCounts(transcripts).counts) {
    for (std::string& symbol : SubwordSymbols(model, word)) added.insert(std::move(symbol));
  }
  std::vector<std::string> symbols{std::string(kBlankSymbol)};
  for (std::string& piece : model.Pieces()) added.erase(symbols.emplace_back(std::move(piece)));
  symbols.insert(symbols.end(), added.begin(), added.end());
  return {TokenKind::kSubwords, std::move(symbols), nullptr, std::make_shared<const SubwordModel>(std::move(model))};
}

TokenSet TokenSet::FromVocabulary(std::vector<std::string> symbols, std::string_view word_gap) {
  std::set<std::string> seen;
  for (size_t id = 0; id < symbols.size(); ++id) {
    std::string& symbol = symbols[id];
    if (id == kBlankId) {
      symbol = kBlankSymbol;
      continue;
    }
    if (symbol == word_gap) {
      symbol = kWordGapSymbol;
    } else {
      symbol = symbol == kWordGapSymbol ? std::string(kLiteralWordGapSymbol) : ComposeAccents(symbol);
    }
    // Vocabularies made by a script from raw text hold spaces of all sorts, and both forms of an accent.
    if (!IsSymbolOfKind(TokenKind::kCharacters, symbol) || !seen.insert(symbol).second)
      symbol = fmt::format("<unused{}>", id);
  }
  return {TokenKind::kCharacters, std::move(symbols)};
}

std::string_view TokenSet::Text(int32_t id) const {
  const std::string_view symbol = symbols_[id];
  if (id == kBlankId || IsSpecial(kind_, symbol)) return {};
  if (symbol == kLiteralWordGapSymbol) return kWordGapSymbol;
  return symbol.substr(BeginsWord(id) ? kWordGapSymbol.size() : 0);
}

bool TokenSet::BeginsWord(int32_t id) const { return symbols_[id].starts_with(kWordGapSymbol); }

bool TokenSet::IsWordGap(int32_t id) const { return symbols_[id] == kWordGapSymbol; }

std::optional<std::string> TokenSet::Spell(std::string_view word, std::vector<int32_t>& ids) const {
  if (lexicon_) {
    const std::span<const Lexicon::Pronunciation> pronunciations = lexicon_->Pronunciations(word);
    if (pronunciations.empty()) return std::string(word);
    AppendPhones(pronunciations.front(), ids);
    return std::nullopt;
  }
  const std::vector<std::string> symbols = kind_ == TokenKind::kWords ? std::vector{WithGap(word)}
                                           : subwords_                ? SubwordSymbols(*subwords_, word)
                                                                      : CharacterSymbols(word);
  for (size_t begin = 0; begin < symbols.size();) {
    // The longest match. Only a published model's characters ever join.
    auto match = ids_.find(symbols[begin]);
    size_t match_end = begin + 1;
    std::string joined = symbols[begin];
    for (size_t end = begin + 2; end <= std::min(begin + longest_symbol_, symbols.size()); ++end) {
      const auto found = ids_.find(joined += symbols[end - 1]);
      if (found == ids_.end() || joined == kLiteralWordGapSymbol) continue;
      match = found;
      match_end = end;
    }
    if (match == ids_.end()) return symbols[begin];
    ids.push_back(match->second);
    begin = match_end;
  }
  return std::nullopt;
}

std::vector<std::vector<int32_t>> TokenSet::Spellings(std::string_view word) const {
  std::vector<std::vector<int32_t>> spellings;
  if (lexicon_) {
    for (const Lexicon::Pronunciation& pronunciation : lexicon_->Pronunciations(word))
      AppendPhones(pronunciation, spellings.emplace_back());
  } else if (std::vector<int32_t> ids; IsOneWord(word) && !Spell(ComposeAccents(word), ids)) {
    spellings.push_back(std::move(ids));
  }
  return spellings;
}

std::optional<std::vector<int32_t>> TokenSet::Encode(std::string_view transcript, std::string* unknown) const {
  const auto lacking = [&](std::string_view what) {
    if (unknown != nullptr) *unknown = what;
    return std::nullopt;
  };
  const auto gap = ids_.find(std::string(kWordGapSymbol));
  const std::string composed = ComposeAccents(transcript);
  std::vector<int32_t> ids;
  for (const std::string_view word : SplitWords(composed)) {
    if (kind_ == TokenKind::kCharacters && !ids.empty()) {
      if (gap == ids_.end()) return lacking(kWordGapSymbol);
      ids.push_back(gap->second);
    }
    if (const std::optional<std::string> missing = Spell(word, ids)) return lacking(*missing);
  }
  return ids;
}

std::string TokenSet::Decode(std::span<const int32_t> ids) const {
  std::string text;
  for (const int32_t id : ids) {
    if (id < 0 || id >= Size()) throw Error(fmt::format("tokens: id {} is outside a set of {}", id, Size()));
    if (BeginsWord(id) && !text.ends_with(' ')) text += ' ';
    text += Text(id);
  }
  return std::string(Trim(text));
}

}  // namespace senone
