#include "src/scoring/word-edits.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "src/io/text.h"

namespace senone {
namespace {

using WordNumbers = std::unordered_map<std::string_view, size_t>;

std::vector<size_t> NumberWords(std::string_view text, WordNumbers& numbers) {
  std::vector<size_t> words;
  for (const std::string_view word : SplitWords(text))
    words.push_back(numbers.try_emplace(word, numbers.size()).first->second);
  return words;
}

/// From the top: an alignment's errors, two bits that rank the ways to extend it, and its substitutions. So a plain
/// minimum picks the fewest errors and breaks ties, with no branch.
using Score = uint64_t;
constexpr Score kSubstitution = 1;
constexpr Score kRank = Score{1} << 31U;
constexpr Score kError = 4 * kRank;

Score BestScore(const std::vector<size_t>& reference, const std::vector<size_t>& hypothesis) {
  // best[i] turns the first i reference words into the hypothesis words seen so far.
  std::vector<Score> best(reference.size() + 1);
  for (size_t i = 0; i < best.size(); ++i) best[i] = i * kError;
  for (const size_t word : hypothesis) {
    Score diagonal = best[0];
    Score latest = best[0] += kError;
    for (size_t i = 1; i < best.size(); ++i) {
      // The ranks are Kaldi's order.
      const Score by_insertion = best[i] + kError;
      const Score by_deletion = latest + kError + kRank;
      const Score by_pairing =
          std::exchange(diagonal, best[i]) + Score{word != reference[i - 1]} * (kError + kSubstitution) + 2 * kRank;
      best[i] = latest = std::min(std::min(by_insertion, by_pairing), by_deletion) & ~(3 * kRank);
    }
  }
  return best.back();
}

}  // namespace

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
  WordNumbers numbers;
  const std::vector<size_t> expected = NumberWords(composed_reference, numbers);
  const std::vector<size_t> found = NumberWords(composed_hypothesis, numbers);
  const Score best = BestScore(expected, found);

  const auto substitutions = static_cast<int64_t>(best % kRank);
  const int64_t unpaired = static_cast<int64_t>(best / kError) - substitutions;
  const int64_t insertions = (unpaired + std::ssize(found) - std::ssize(expected)) / 2;
  return {std::ssize(expected), insertions, unpaired - insertions, substitutions};
}

std::string FormatWordErrorRate(const WordEdits& edits) {
  // Kaldi rounds from single precision, which can change the last digit.
  return fmt::format("%WER {:.2f} [ {} / {}, {} ins, {} del, {} sub ]", static_cast<float>(edits.ErrorPercent()),
                     edits.Errors(), edits.reference_words, edits.insertions, edits.deletions, edits.substitutions);
}

}  // namespace senone
