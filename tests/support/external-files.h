#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace senone {

// Files that are not in the repository. A test that needs one calls GTEST_SKIP() when it is absent.

/// `relative` in the folder of corpora and samples: $SENONE_SHARED, or else `shared` beside the repository.
std::optional<std::filesystem::path> FindShared(const std::filesystem::path& relative);

/// One of Kaldi's programs, in $KALDI_BIN.
std::optional<std::filesystem::path> FindKaldiProgram(std::string_view name);

}  // namespace senone
