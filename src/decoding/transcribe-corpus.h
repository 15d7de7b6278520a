#pragma once

#include <optional>
#include <string>
#include <vector>

#include "src/corpus/corpus.h"
#include "src/corpus/skip-log.h"
#include "src/model/model.h"

namespace senone {

/// The words of each utterance, or nothing for one that was skipped. Memory holds a few recordings at a time.
std::vector<std::optional<std::string>> TranscribeCorpus(Model& model, const Corpus& corpus, SkipLog& skips);

}  // namespace senone
