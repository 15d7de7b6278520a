#include "src/corpus/data-dir.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <set>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text-table.h"
#include "src/io/text.h"
#include "src/io/utt2spk.h"
#include "src/tables/script.h"

namespace senone {
namespace {

/// A dangling link counts, so that it is reported instead of changing what the directory means.
bool IsPresent(const std::filesystem::path& path) { return exists(symlink_status(path)); }

/// The index of the item with this key, in a list that is sorted by key.
template <typename Item>
std::optional<size_t> FindByKey(const std::vector<Item>& items, const std::string& key) {
  const auto found = std::ranges::lower_bound(items, key, {}, &Item::key);
  if (found == items.end() || found->key != key) return std::nullopt;
  return found - items.begin();
}

std::vector<Recording> ReadRecordings(const TextTable& wav_scp) {
  std::vector<Recording> recordings;
  for (const TextTable::Entry& entry : wav_scp.Entries()) {
    std::string_view location = entry.value;
    const bool is_command = location.ends_with('|');
    if (is_command) location = Trim(location.substr(0, location.size() - 1));
    if (location.empty()) throw Error(fmt::format("{}: '{}' has no file or command", wav_scp.Locate(entry), entry.key));
    const AudioSource::Kind kind = is_command ? AudioSource::Kind::kCommand : AudioSource::Kind::kFile;
    recordings.push_back({entry.key, AudioSource{kind, std::string(location)}});
  }
  return recordings;
}

struct Segment {
  std::string recording;
  double start_seconds;
  std::optional<double> end_seconds;
};

Segment ParseSegment(const TextTable& segments, const TextTable::Entry& entry) {
  const std::vector<std::string_view> fields = SplitWords(entry.value);
  if (fields.size() != 3) {
    throw Error(fmt::format("{}: expected 'UTTERANCE RECORDING START END' but found {} fields", segments.Locate(entry),
                            fields.size() + 1));
  }
  const auto parse_time = [&](std::string_view field) {
    const std::optional<double> seconds = ParseNumber<double>(field);
    if (seconds && std::isfinite(*seconds)) return *seconds;
    throw Error(fmt::format("{}: '{}' is not a time in seconds, such as 1.25", segments.Locate(entry), field));
  };
  const double start = parse_time(fields[1]);
  const double end = parse_time(fields[2]);
  return {ComposeAccents(fields[0]), start, end == -1 ? std::nullopt : std::optional(end)};
}

void AddSegments(const TextTable& table, Corpus& corpus) {
  std::vector<Segment> segments;
  std::set<std::string> missing_recordings;
  for (const TextTable::Entry& entry : table.Entries()) {
    const Segment& segment = segments.emplace_back(ParseSegment(table, entry));
    if (!FindByKey(corpus.recordings, segment.recording)) missing_recordings.insert(segment.recording);
  }
  // Their segments stay in the corpus, to be skipped by name and counted like any others that have no audio.
  for (const std::string& key : missing_recordings) corpus.recordings.push_back({key, std::nullopt});
  std::ranges::sort(corpus.recordings, {}, &Recording::key);

  for (size_t i = 0; i < segments.size(); ++i) {
    const std::string& key = table.Entries()[i].key;
    corpus.utterances.push_back({.key = key,
                                 .speaker = key,
                                 .recording = FindByKey(corpus.recordings, segments[i].recording).value(),
                                 .start_seconds = segments[i].start_seconds,
                                 .end_seconds = segments[i].end_seconds});
  }
}

Corpus ReadAudioLists(const std::filesystem::path& directory) {
  Corpus corpus;
  corpus.recordings = ReadRecordings(ReadTextTable(directory / "wav.scp"));
  if (IsPresent(directory / "segments")) {
    AddSegments(ReadTextTable(directory / "segments"), corpus);
  } else {
    corpus.utterances = WholeRecordings(corpus.recordings);
  }
  return corpus;
}

Corpus ReadFeatureLists(const std::filesystem::path& directory) {
  Corpus corpus;
  FeatureScripts& scripts = corpus.stored.emplace(FeatureScripts{directory / "feats.scp", std::nullopt});
  if (IsPresent(directory / "vad.scp")) scripts.speech = directory / "vad.scp";
  Script script(scripts.features.string());
  for (const Script::Entry& entry : script.Entries()) {
    const std::string key = UtteranceKeyOf(entry.key);
    // Find also refuses a key that comes twice.
    const auto index = static_cast<size_t>(script.Find(entry.key) - script.Entries().data());
    corpus.utterances.push_back({.key = key, .speaker = key, .recording = index});
  }
  std::ranges::sort(corpus.utterances, {}, &Utterance::key);
  return corpus;
}

void AddTranscripts(const TextTable& text, Corpus& corpus) {
  std::vector<Utterance>& utterances = corpus.utterances;
  std::vector<const TextTable::Entry*> without_audio;
  for (const TextTable::Entry& entry : text.Entries()) {
    if (const std::optional<size_t> index = FindByKey(utterances, entry.key)) {
      utterances[*index].transcript = entry.value;
    } else {
      without_audio.push_back(&entry);
    }
  }
  if (without_audio.empty()) return;
  fmt::print(stderr, "warning: {}: '{}' has no {}; transcripts ignored for this reason: {}\n",
             text.Locate(*without_audio.front()), without_audio.front()->key, corpus.stored ? "features" : "audio",
             without_audio.size());
}

void AddSpeakers(const TextTable& utt2spk, std::vector<Utterance>& utterances) {
  for (const TextTable::Entry& entry : utt2spk.Entries()) {
    const std::string speaker = SpeakerOf(utt2spk, entry);
    if (const std::optional<size_t> index = FindByKey(utterances, entry.key)) utterances[*index].speaker = speaker;
  }
}

}  // namespace

Corpus ReadDataDir(const std::filesystem::path& directory, InputKind preferred) {
  if (!is_directory(directory)) throw Error(fmt::format("{}: no such data directory", directory.string()));
  const bool stored =
      IsPresent(directory / "feats.scp") && (preferred == InputKind::kFeatures || !IsPresent(directory / "wav.scp"));
  Corpus corpus = stored ? ReadFeatureLists(directory) : ReadAudioLists(directory);
  if (corpus.utterances.empty()) throw Error(fmt::format("{}: holds no utterance", directory.string()));
  if (IsPresent(directory / "text")) AddTranscripts(ReadTextTable(directory / "text"), corpus);
  if (IsPresent(directory / "utt2spk")) AddSpeakers(ReadTextTable(directory / "utt2spk"), corpus.utterances);
  return corpus;
}

}  // namespace senone
