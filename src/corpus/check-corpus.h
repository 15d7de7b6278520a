#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "src/corpus/corpus.h"
#include "src/corpus/list-lines.h"

namespace senone {

/// Of the utterances that can be read.
struct CorpusFigures {
  /// In rising order.
  std::vector<float> seconds;
  /// How many have each sample rate. None for stored features.
  std::map<int, size_t> rates;
};

/// Reads all of the speech. Then it reports, in the order of the keys, each utterance that cannot be read, has an empty
/// transcript, or lacks a transcript or speaker that others have.
CorpusFigures CheckCorpus(const Corpus& corpus, const ProblemCallback& on_problem);

}  // namespace senone
