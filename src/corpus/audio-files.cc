#include "src/corpus/audio-files.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/audio/audio-folder.h"
#include "src/corpus/corpus-builder.h"
#include "src/io/find-file.h"
#include "src/io/text.h"

namespace senone {
namespace {

std::string KeyOf(const std::filesystem::path& path) { return AsKey(path.stem().native()); }

std::optional<std::string> TranscriptBeside(std::filesystem::path audio, const ProblemCallback& on_problem) {
  for (const char* extension : {".txt", ".lab"}) {
    const std::filesystem::path file = WithAccentsAsOnDisk(audio.replace_extension(extension));
    try {
      if (exists(symlink_status(file))) return ReadTranscriptFile(file);
    } catch (const Error& error) {
      ReportProblem(on_problem, error.what());
    }
  }
  return std::nullopt;
}

void AddFile(const std::filesystem::path& file, const std::string& name, const ProblemCallback& on_problem,
             CorpusBuilder& corpus) {
  const std::string key = KeyOfPath(name);
  const std::optional<std::string> transcript = TranscriptBeside(file, on_problem);
  try {
    if (corpus.FindUtterance(key))
      throw Error(fmt::format("duplicate key '{}': another audio file beside it has its name", key));
    corpus.AddUtterance({key, std::string_view(key).substr(0, key.find('/')), transcript}, {.location = file});
  } catch (const Error& error) {
    ReportProblem(on_problem, fmt::format("{}: {}", file.string(), error.what()));
  }
}

/// As LibriSpeech has for each chapter. Its keys are the stems of the files in `folder`.
void AddTranscriptTable(const std::string& table, const std::filesystem::path& folder,
                        const ProblemCallback& on_problem, CorpusBuilder& corpus) {
  std::unordered_map<std::string, int64_t> lines;
  ForEachEntry(table, on_problem, [&](const std::string& stem, std::string_view transcript, int64_t line) {
    if (const auto [first, is_new] = lines.emplace(stem, line); !is_new)
      throw Error(fmt::format("duplicate key '{}', first on line {}", stem, first->second));
    if (const std::optional<size_t> index = corpus.FindUtterance(AsKey((folder / stem).native()))) {
      corpus.SetTranscript(*index, transcript);
    } else if (on_problem) {
      throw Error(fmt::format("'{}' has no audio", stem));
    }
  });
}

}  // namespace

std::string AsKey(std::string_view name) {
  std::string text(name);
  if (!IsUtf8Text(text)) std::ranges::replace_if(text, [](signed char byte) { return byte <= 0; }, '_');
  std::string key;
  for (const std::string_view word : SplitWords(text)) key.append(key.empty() ? "" : "_").append(word);
  return key.empty() ? "_" : ComposeAccents(key);
}

std::string KeyOfPath(std::string_view path) {
  if (path.starts_with("./")) path.remove_prefix(2);
  const size_t dot = path.find_last_of("./");
  return AsKey(dot != std::string_view::npos && path[dot] == '.' ? path.substr(0, dot) : path);
}

std::string ReadTranscriptFile(const std::filesystem::path& path) {
  const std::filesystem::path file = WithAccentsAsOnDisk(path);
  // A manifest may name anything, even standard input.
  if (std::error_code absent; !is_regular_file(file, absent) || file == "-")
    throw Error(fmt::format("{}: no such file", path.string()));
  std::string transcript;
  ForEachLine(file, nullptr, [&](std::string_view line, int64_t) {
    transcript.append(transcript.empty() ? "" : " ").append(Trim(line));
    if (transcript.size() > kLongestListLine)
      throw Error(fmt::format("the transcript is longer than {} bytes", kLongestListLine));
  });
  return transcript;
}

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

Corpus ReadAudioFolder(const std::filesystem::path& folder, const ProblemCallback& on_problem) {
  CorpusBuilder corpus({folder});
  const size_t prefix = (folder / "").native().size();
  std::vector<std::string> tables;
  ForEachFileIn(folder, [&](const std::filesystem::path& file) {
    if (HasAudioExtension(file)) AddFile(file, file.native().substr(prefix), on_problem, corpus);
    if (file.native().ends_with(".trans.txt")) tables.push_back(file);
  });
  for (const std::string& table : tables)
    AddTranscriptTable(table, std::filesystem::path(table.substr(prefix)).parent_path(), on_problem, corpus);
  return std::move(corpus).Finish();
}

}  // namespace senone
