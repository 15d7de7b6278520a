#include "src/scoring/score-transcripts.h"

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {

Score ScoreTranscripts(const TextTable& references, const TextTable& hypotheses) {
  Score score;
  for (const TextTable::Entry& reference : references.Entries()) {
    const TextTable::Entry* hypothesis = hypotheses.Find(reference.key);
    if (hypothesis == nullptr) score.keys_without_hypothesis.push_back(reference.key);
    score.edits += CountWordEdits(reference.value, hypothesis == nullptr ? "" : hypothesis->value);
  }
  for (const TextTable::Entry& hypothesis : hypotheses.Entries()) {
    if (references.Find(hypothesis.key) == nullptr) score.keys_without_reference.push_back(hypothesis.key);
  }
  if (score.edits.reference_words == 0) throw Error(fmt::format("{}: holds no reference word", references.Name()));
  if (hypotheses.Entries().empty()) throw Error(fmt::format("{}: holds no hypothesis", hypotheses.Name()));
  if (score.keys_without_hypothesis.size() == references.Entries().size()) {
    throw Error(fmt::format("{} and {} share no key: their first keys are '{}' and '{}'", references.Name(),
                            hypotheses.Name(), references.Entries().front().key, hypotheses.Entries().front().key));
  }
  return score;
}

}  // namespace senone
