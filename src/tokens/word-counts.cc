#include "src/tokens/word-counts.h"

#include <unordered_map>
#include <unordered_set>

#include "src/io/text.h"

namespace senone {

WordCounts::WordCounts(const TextList& transcripts) {
  // Hashing millions of words is several times faster than keeping them in order.
  std::unordered_map<std::string, int64_t> unordered;
  for (const std::string_view transcript : transcripts.All()) {
    for (const std::string_view word : SplitWords(transcript)) ++unordered[ComposeAccents(word)];
  }
  counts.insert(unordered.begin(), unordered.end());
  std::unordered_set<std::string_view> seen;
  for (const auto& [word, count] : counts) {
    const std::vector<std::string_view> code_points = SplitCodePoints(word);
    seen.insert(code_points.begin(), code_points.end());
    words += count;
    characters += count * std::ssize(code_points);
  }
  alphabet = std::ssize(seen);
}

}  // namespace senone
