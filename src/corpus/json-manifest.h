#pragma once

#include <filesystem>

#include "src/corpus/corpus.h"
#include "src/corpus/list-lines.h"

namespace senone {

/// A manifest in JSON Lines: NeMo's, or Lhotse's recordings or supervisions. Each of those two finds the other by its
/// name, and recordings alone are an utterance each.
Corpus ReadJsonManifest(const std::filesystem::path& path, const ProblemCallback& on_problem = nullptr);

}  // namespace senone
