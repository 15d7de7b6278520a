#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "src/io/text-list.h"
#include "src/lm/ngram-table.h"

namespace senone {

/// The text that a language model is estimated from.
struct Sentences {
  static constexpr WordId kUnknown = 0;
  static constexpr WordId kStart = 1;
  static constexpr WordId kEnd = 2;

  /// Those three, then the rest in byte order, with accents composed.
  KeyIndex words;
  /// Each sentence between kStart and kEnd. None is empty.
  std::vector<WordId> text;
  int64_t count = 0;
  /// Whether the first word of each line was left out.
  bool had_keys = false;
  /// Whether each character of a script without spaces is a word.
  bool in_characters = false;
};

/// Reads a sentence from each line of a file, or of a data directory's `text`. Unless `has_keys` says so, it tells
/// from the first words whether they are keys, and throws if they leave room for doubt. Unless `in_characters` says so,
/// it divides scripts without spaces into characters if most of the text runs on.
Sentences ReadSentences(const std::filesystem::path& path, std::optional<bool> has_keys = {},
                        std::optional<bool> in_characters = {});

/// The same from transcripts, which `name` stands for in messages.
Sentences SentencesOf(const TextList& transcripts, const std::string& name, std::optional<bool> in_characters = {});

}  // namespace senone
