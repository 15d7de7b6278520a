#include "tests/support/external-files.h"

#include <cstdlib>

namespace senone {
namespace {

std::optional<std::filesystem::path> IfPresent(const std::filesystem::path& path) {
  return exists(path) ? std::optional(path) : std::nullopt;
}

}  // namespace

std::optional<std::filesystem::path> FindShared(const std::filesystem::path& relative) {
  const char* folder = std::getenv("SENONE_SHARED");
  return IfPresent((folder != nullptr ? folder : SENONE_SOURCE_DIR "/../shared") / relative);
}

std::optional<std::filesystem::path> FindKaldiProgram(std::string_view name) {
  const char* folder = std::getenv("KALDI_BIN");
  return folder != nullptr ? IfPresent(std::filesystem::path(folder) / name) : std::nullopt;
}

}  // namespace senone
