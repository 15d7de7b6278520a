#include "src/corpus/read-corpus.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/audio/audio-folder.h"
#include "src/corpus/audio-files.h"
#include "src/corpus/data-dir.h"
#include "src/corpus/json-manifest.h"
#include "src/corpus/table-manifest.h"

namespace senone {
namespace {

enum class Form : uint8_t { kDataDir, kFolder, kJson, kTable, kOtherFile };

Form FormOf(const std::filesystem::path& path) {
  if (std::error_code not_a_path; is_directory(path, not_a_path))
    return IsDataDir(path) ? Form::kDataDir : Form::kFolder;
  const std::string extension = ExtensionOf(ExtensionOf(path) == ".gz" ? path.stem() : path);
  if (extension == ".json" || extension == ".jsonl") return Form::kJson;
  return extension == ".csv" || extension == ".tsv" ? Form::kTable : Form::kOtherFile;
}

/// Where `lhotse prepare` or `lhotse kaldi import` wrote.
std::vector<std::filesystem::path> LhotseSupervisionsIn(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    const std::string name = path.filename();
    if (!name.starts_with('.') && name.find("supervisions") != std::string::npos && FormOf(path) == Form::kJson)
      files.push_back(path);
  }
  std::ranges::sort(files);
  return files;
}

Corpus ReadAnyForm(const std::filesystem::path& data, const CorpusOptions& options) {
  const Form form = FormOf(data);
  if (form == Form::kDataDir) return ReadDataDir(data, options.preferred, options.on_problem);
  if (form == Form::kJson) return ReadJsonManifest(data, options.on_problem);
  if (form == Form::kTable) return ReadTableManifest(data, options.on_problem);
  if (form == Form::kOtherFile) {
    throw Error(fmt::format("{}: {}", data.string(),
                            exists(data) ? "it is no folder, and a manifest's name ends in .json, .jsonl, .csv or .tsv"
                                         : "no such data directory or manifest"));
  }
  const std::vector<std::filesystem::path> supervisions = LhotseSupervisionsIn(data);
  if (supervisions.size() > 1)
    throw Error(fmt::format("{}: it holds several manifests; name one, such as {}", data.string(),
                            supervisions.front().string()));
  if (!supervisions.empty()) return ReadJsonManifest(supervisions.front(), options.on_problem);
  Corpus corpus = ReadAudioFolder(data, options.on_problem);
  if (corpus.size() == 0) throw Error(fmt::format("{}: holds no wav.scp and no audio file", data.string()));
  return corpus;
}

template <class ValueOf>
TextTable ReadTable(const std::filesystem::path& path, const char* kaldi_name, const ValueOf& value_of) {
  if (!IsOtherCorpus(path)) return ReadTextTable(is_directory(path) ? path / kaldi_name : path);
  const Corpus corpus = ReadCorpus(path);
  std::string lines;
  for (const Utterance& utterance : corpus.Utterances()) {
    if (const std::optional<std::string_view> value = value_of(utterance))
      lines += fmt::format("{} {}\n", utterance.key, *value);
  }
  return {path, lines};
}

}  // namespace

Corpus ReadCorpus(const std::filesystem::path& data, const CorpusOptions& options) {
  Corpus corpus = ReadAnyForm(data, options);
  if (corpus.size() == 0) throw Error(fmt::format("{}: holds no utterance", data.string()));
  corpus.channel = options.channel;
  return corpus;
}

Corpus ReadCorpusOrAudioFiles(std::span<const std::string> paths, const CorpusOptions& options) {
  if (paths.size() == 1 && FormOf(paths[0]) != Form::kOtherFile) return ReadCorpus(paths[0], options);
  Corpus corpus = CorpusFromAudioFiles(paths);
  corpus.channel = options.channel;
  return corpus;
}

bool IsOtherCorpus(const std::filesystem::path& path) {
  const Form form = FormOf(path);
  return form == Form::kFolder || form == Form::kJson ||
         (form == Form::kTable && is_regular_file(path) && HasManifestHeader(path));
}

TextTable ReadTranscripts(const std::filesystem::path& path) {
  return ReadTable(path, "text", [](const Utterance& utterance) { return utterance.transcript; });
}

TextTable ReadSpeakers(const std::filesystem::path& path) {
  return ReadTable(path, "utt2spk", [](const Utterance& utterance) {
    return utterance.HasSpeaker() ? std::optional(utterance.speaker) : std::nullopt;
  });
}

}  // namespace senone
