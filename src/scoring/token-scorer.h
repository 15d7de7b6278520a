#pragma once

#include <string>
#include <string_view>

#include "src/io/text-list.h"
#include "src/scoring/word-edits.h"
#include "src/tokens/token-set.h"

namespace senone {

/// Compares what greedy decoding gives with transcripts, in the unit that suits the tokens and the script.
class TokenScorer {
 public:
  /// The script is judged from `transcripts`. The tokens must outlive the scorer.
  TokenScorer(const TokenSet& tokens, const TextList& transcripts);

  ErrorUnit Unit() const { return unit_; }

  /// What a perfect recogniser gives: the transcript itself, or its phones. Throws if the lexicon lacks a word.
  std::string Reference(std::string_view transcript) const;

  /// `decoded` is from TokenSet::Decode.
  WordEdits Count(std::string_view transcript, std::string_view decoded) const {
    return CountWordEdits(Reference(transcript), decoded, unit_);
  }

 private:
  const TokenSet& tokens_;
  ErrorUnit unit_;
};

}  // namespace senone
