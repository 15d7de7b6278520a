#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "src/io/text-list.h"
#include "src/tokens/token-set.h"

namespace senone {

/// What the user asked for. Whatever is left open is chosen from the transcripts.
struct TokenOptions {
  /// If open, a lexicon means phones, and either of the subwords' options means subwords.
  std::optional<TokenKind> kind;
  std::optional<std::filesystem::path> lexicon;
  /// How many subwords to learn.
  std::optional<int32_t> subwords;
  /// A SentencePiece `.model` file, in place of learning subwords.
  std::optional<std::filesystem::path> subword_model;

  bool operator==(const TokenOptions&) const = default;
};

/// Throws if the options contradict each other, or name a file that cannot be used. It needs no transcripts, so it can
/// come before the audio is read.
void CheckTokenOptions(const TokenOptions& options);

/// Tokens chosen for, and learnt from, `training`. They encode all of it and of `validation`, except that phones cannot
/// encode a word that the lexicon lacks. Throws as CheckTokenOptions does, or if a file lacks most of the words.
TokenSet MakeTokens(const TokenOptions& options, const TextList& training, const TextList& validation = {});

}  // namespace senone
