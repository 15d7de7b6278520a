#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "src/io/text-list.h"
#include "src/tokens/token-kind.h"

namespace senone {

class Lexicon;
class SubwordModel;

/// The output classes of a recogniser. Symbol 0 is `<blk>`, the CTC blank. "GO ON" is spelled
///   in words:       ▁GO ▁ON
///   in characters:  G O ▁ O N
///   in phones:      ▁G ▁OW ▁AA ▁N
///   in subwords:    ▁GO ▁O N
/// A character is a Unicode code point after accents are composed. No transcript encodes to the blank, and a `▁` in a
/// transcript has the symbol `<U+2581>`, so every transcript decodes to itself or, in phones, to its pronunciation.
///
/// A published model's characters may hold longer symbols too, such as `ch`. Those in brackets, such as `<s>` and
/// `[UNK]`, are special: like the blank, they have no text and nothing encodes to them.
class TokenSet {
 public:
  static constexpr int32_t kBlankId = 0;
  using Metadata = std::map<std::string, std::string>;

  /// Words or characters, from the Kind() and Symbols() of another set. Throws on a symbol that is repeated or not of
  /// this kind.
  TokenSet(TokenKind kind, std::vector<std::string> symbols);

  /// Words or characters: the blank, then every symbol in `transcripts` in byte order. Throws if they hold no word.
  static TokenSet FromTranscripts(TokenKind kind, const TextList& transcripts);
  /// The blank, then the lexicon's phones.
  static TokenSet FromLexicon(Lexicon lexicon);
  /// The blank, the model's pieces, and the characters of any word in `transcripts` that the model cannot split.
  static TokenSet FromSubwords(SubwordModel model, const TextList& transcripts);
  /// Characters, from the symbols of a `vocab.json` by id. The first is the blank, whatever its name.
  static TokenSet FromVocabulary(std::vector<std::string> symbols, std::string_view word_gap = "|");

  /// The whole set, as keys of a model file's metadata.
  Metadata ToMetadata() const;
  /// Ignores other keys. Throws if one of its own is missing or damaged.
  static TokenSet FromMetadata(const Metadata& metadata);

  TokenKind Kind() const { return kind_; }

  /// Indexed by id.
  const std::vector<std::string>& Symbols() const { return symbols_; }

  /// Counts the blank.
  int32_t Size() const { return static_cast<int32_t>(symbols_.size()); }

  /// Null unless the tokens are phones.
  const Lexicon* GetLexicon() const { return lexicon_.get(); }

  /// What the token adds to a word. Empty for the blank, the word gap and special tokens.
  std::string_view Text(int32_t id) const;
  /// Whether a space comes before the token's text. So it does for the word gap, and for every word and phone.
  bool BeginsWord(int32_t id) const;
  /// Whether the token is a space and nothing else. Characters have it between words; subwords may have it as a word's
  /// first token.
  bool IsWordGap(int32_t id) const;

  /// The ways to spell one word: none if the set cannot, and several only in phones, the likeliest first. The gap
  /// between words of characters is not part of them.
  std::vector<std::vector<int32_t>> Spellings(std::string_view word) const;

  /// Each word's first spelling. Empty if the set lacks a symbol, or its lexicon a word; the first such then goes to
  /// `unknown`, if given.
  std::optional<std::vector<int32_t>> Encode(std::string_view transcript, std::string* unknown = nullptr) const;

  /// Words, or phones, with one space between them. Blanks are dropped; repeats are kept.
  std::string Decode(std::span<const int32_t> ids) const;

 private:
  TokenSet(TokenKind kind, std::vector<std::string> symbols, std::shared_ptr<const Lexicon> lexicon,
           std::shared_ptr<const SubwordModel> subwords);

  /// Adds the first spelling of `word`, whose accents are composed, to `ids`; or else gives what the set lacks.
  std::optional<std::string> Spell(std::string_view word, std::vector<int32_t>& ids) const;

  TokenKind kind_;
  std::vector<std::string> symbols_;
  /// Of the symbols that text can encode to.
  std::unordered_map<std::string, int32_t> ids_;
  /// In code points, among characters.
  size_t longest_symbol_ = 1;
  std::shared_ptr<const Lexicon> lexicon_;
  std::shared_ptr<const SubwordModel> subwords_;
};

}  // namespace senone
