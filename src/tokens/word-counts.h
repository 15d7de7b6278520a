#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "src/io/text-list.h"

namespace senone {

/// How often each word of some transcripts occurs, with accents composed.
struct WordCounts {
  explicit WordCounts(const TextList& transcripts);

  std::map<std::string, int64_t> counts;
  /// These two count every occurrence.
  int64_t words = 0;
  int64_t characters = 0;
  /// How many of the characters differ.
  int64_t alphabet = 0;
};

}  // namespace senone
