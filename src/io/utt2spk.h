#pragma once

#include <string>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text-table.h"
#include "src/io/text.h"

namespace senone {

/// The speaker on a line of utt2spk, with accents composed. Throws unless the line names exactly one.
inline std::string SpeakerOf(const TextTable& utt2spk, const TextTable::Entry& entry) {
  const std::vector<std::string_view> words = SplitWords(entry.value);
  if (words.size() == 1) return ComposeAccents(words.front());
  throw Error(fmt::format("{}: expected one speaker for '{}' but found '{:.200}'", utt2spk.Locate(entry), entry.key,
                          entry.value));
}

}  // namespace senone
