#pragma once

#include <string>
#include <vector>

#include "src/io/text-table.h"
#include "src/scoring/word-edits.h"

namespace senone {

struct Score {
  WordEdits edits;
  std::vector<std::string> keys_without_hypothesis;  ///< Their words count as deletions.
  std::vector<std::string> keys_without_reference;   ///< Not scored.
};

/// Throws if the references hold no word or the tables share no key.
Score ScoreTranscripts(const TextTable& references, const TextTable& hypotheses);

}  // namespace senone
