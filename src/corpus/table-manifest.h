#pragma once

#include <filesystem>

#include "src/corpus/corpus.h"
#include "src/corpus/list-lines.h"

namespace senone {

/// Whether one of the file's first lines names a column of audio.
bool HasManifestHeader(const std::filesystem::path& path);

/// A CSV or TSV file with such a header, which also shows what divides the cells. Throws if there is none.
Corpus ReadTableManifest(const std::filesystem::path& path, const ProblemCallback& on_problem = nullptr);

}  // namespace senone
