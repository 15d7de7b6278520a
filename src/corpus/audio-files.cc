#include "src/corpus/audio-files.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include <fmt/core.h>

#include "src/corpus/corpus-builder.h"
#include "src/corpus/data-dir.h"
#include "src/io/text.h"

namespace senone {
namespace {

/// The stem, made fit to be the key of a table.
std::string KeyOf(const std::filesystem::path& path) {
  std::string stem = path.stem().string();
  if (!IsUtf8Text(stem)) std::ranges::replace_if(stem, [](unsigned char byte) { return byte >= 0x80; }, '_');
  std::string key;
  for (const std::string_view word : SplitWords(stem)) key.append(key.empty() ? "" : "_").append(word);
  return key.empty() ? "_" : ComposeAccents(key);
}

}  // namespace

Corpus CorpusFromAudioFiles(std::span<const std::string> paths) {
  // Every stem is entered first, so that a numbered key never takes the name of a later file.
  std::unordered_map<std::string, int> uses;
  for (const std::string& path : paths) uses.emplace(KeyOf(path), 0);
  CorpusBuilder corpus({});
  for (const std::string& path : paths) {
    const std::string stem = KeyOf(path);
    std::string key = stem;
    if (int& number = uses.at(stem); ++number > 1) {
      while (uses.contains(key = fmt::format("{}-{}", stem, number))) ++number;
    }
    corpus.AddUtterance({.key = key}, {.location = path});
  }
  return std::move(corpus).Finish();
}

Corpus ReadDataDirOrAudioFiles(std::span<const std::string> paths, InputKind preferred) {
  const bool is_data_dir = paths.size() == 1 && std::filesystem::is_directory(paths[0]);
  return is_data_dir ? ReadDataDir(paths[0], preferred) : CorpusFromAudioFiles(paths);
}

}  // namespace senone
