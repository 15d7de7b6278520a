#pragma once

#include <string>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/error-label.h"
#include "src/io/text-table.h"
#include "src/io/text.h"

namespace senone {

/// The speaker in the value of a line of utt2spk, with accents composed. Throws unless it names exactly one.
inline std::string ParseSpeaker(std::string_view key, std::string_view value) {
  const std::vector<std::string_view> words = SplitWords(value);
  if (words.size() == 1) return ComposeAccents(words.front());
  throw Error(fmt::format("expected one speaker for '{}' but found '{:.200}'", key, value));
}

inline std::string SpeakerOf(const TextTable& utt2spk, const TextTable::Entry& entry) {
  return WithErrorLabel(utt2spk.Locate(entry), [&] { return ParseSpeaker(entry.key, entry.value); });
}

}  // namespace senone
