#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "src/tokens/token-kind.h"

namespace senone {

/// The output classes of a recogniser. Symbol 0 is `<blk>`, the CTC blank. "GO ON" is spelled
///   in words:       ▁GO ▁ON
///   in characters:  G O ▁ O N
/// A character is a Unicode code point after accents are composed. No transcript encodes to the blank, and a `▁` in a
/// transcript has the character symbol `<U+2581>`, so every transcript decodes to itself.
class TokenSet {
 public:
  static constexpr int32_t kBlankId = 0;

  /// From the Kind() and Symbols() of another set. Throws on a symbol that is repeated or not of this kind.
  TokenSet(TokenKind kind, std::vector<std::string> symbols);

  /// The blank, then every symbol in `transcripts` in byte order. Throws if they hold no word.
  static TokenSet FromTranscripts(TokenKind kind, std::span<const std::string> transcripts);

  TokenKind Kind() const { return kind_; }

  /// Indexed by id.
  const std::vector<std::string>& Symbols() const { return symbols_; }

  /// Counts the blank.
  int32_t Size() const { return static_cast<int32_t>(symbols_.size()); }

  /// Empty if the transcript needs a symbol that the set lacks; the first one then goes to `unknown`, if given.
  std::optional<std::vector<int32_t>> Encode(std::string_view transcript, std::string* unknown = nullptr) const;

  /// Words with one space between them. Blanks are dropped; repeats are kept.
  std::string Decode(std::span<const int32_t> ids) const;

 private:
  TokenKind kind_;
  std::vector<std::string> symbols_;
  std::unordered_map<std::string, int32_t> ids_;
};

}  // namespace senone
