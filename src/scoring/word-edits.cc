#include "src/scoring/word-edits.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "src/io/text.h"

namespace senone {

WordEdits& WordEdits::operator+=(const WordEdits& other) {
  reference_words += other.reference_words;
  insertions += other.insertions;
  deletions += other.deletions;
  substitutions += other.substitutions;
  return *this;
}

WordEdits CountWordEdits(std::string_view reference, std::string_view hypothesis) {
  const std::string composed_reference = ComposeAccents(reference);
  const std::string composed_hypothesis = ComposeAccents(hypothesis);
  const std::vector<std::string_view> expected = SplitWords(composed_reference);

  // best[i] turns the first i reference words into the hypothesis words seen so far.
  std::vector<WordEdits> best(expected.size() + 1);
  for (int64_t i = 0; i < std::ssize(best); ++i) best[i] = {.reference_words = std::ssize(expected), .deletions = i};
  for (const std::string_view word : SplitWords(composed_hypothesis)) {
    WordEdits diagonal = best[0];
    ++best[0].insertions;
    for (size_t i = 1; i < best.size(); ++i) {
      WordEdits by_pairing = std::exchange(diagonal, best[i]);
      if (word != expected[i - 1]) ++by_pairing.substitutions;
      WordEdits by_insertion = best[i];
      ++by_insertion.insertions;
      WordEdits by_deletion = best[i - 1];
      ++by_deletion.deletions;
      // The first of equals wins, and this is Kaldi's order.
      best[i] = std::ranges::min({by_insertion, by_deletion, by_pairing}, {}, &WordEdits::Errors);
    }
  }
  return best.back();
}

std::string FormatWordErrorRate(const WordEdits& edits) {
  // Kaldi rounds from single precision, which can change the last digit.
  return fmt::format("%WER {:.2f} [ {} / {}, {} ins, {} del, {} sub ]", static_cast<float>(edits.ErrorPercent()),
                     edits.Errors(), edits.reference_words, edits.insertions, edits.deletions, edits.substitutions);
}

}  // namespace senone
