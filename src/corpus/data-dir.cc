#include "src/corpus/data-dir.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/corpus/corpus-builder.h"
#include "src/io/text.h"
#include "src/io/utt2spk.h"
#include "src/tables/script.h"

namespace senone {
namespace {

/// A dangling link counts, so that it is reported instead of changing what the directory means.
bool IsPresent(const std::filesystem::path& path) { return exists(symlink_status(path)); }

AudioSource ParseSource(const std::string& key, std::string_view location) {
  const bool is_command = location.ends_with('|');
  if (is_command) location = Trim(location.substr(0, location.size() - 1));
  if (location.empty()) throw Error(fmt::format("'{}' has no file or command", key));
  return {is_command ? AudioSource::Kind::kCommand : AudioSource::Kind::kFile, std::string(location)};
}

void AddSegment(const std::string& key, std::string_view value, int64_t line, CorpusBuilder& corpus) {
  const std::vector<std::string_view> fields = SplitWords(value);
  if (fields.size() != 3)
    throw Error(fmt::format("expected 'UTTERANCE RECORDING START END' but found {} fields", fields.size() + 1));
  Utterance utterance{.key = key, .start_seconds = ParseSeconds(fields[1]), .line = line};
  if (const double end = ParseSeconds(fields[2]); end != -1) utterance.end_seconds = end;
  const std::string recording = ComposeAccents(fields[0]);
  const std::optional<size_t> known = corpus.FindRecording(recording);
  // Such a segment stays in the corpus, to be skipped by name and counted like any other that has no audio.
  utterance.recording = known ? *known : corpus.AddRecording({recording, std::nullopt});
  corpus.AddUtterance(utterance);
}

void AddAudio(const ProblemCallback& on_problem, CorpusBuilder& corpus) {
  const CorpusFiles& files = corpus.files();
  const bool has_segments = files.utterances != files.recordings;
  ForEachEntry(files.recordings, on_problem, [&](const std::string& key, std::string_view value, int64_t line) {
    if (!has_segments) return corpus.AddUtterance({.key = key, .line = line}, ParseSource(key, value));
    corpus.AddRecording({key, ParseSource(key, value), line});
  });
  if (!has_segments) return;
  ForEachEntry(files.utterances, on_problem, [&](const std::string& key, std::string_view value, int64_t line) {
    AddSegment(key, value, line, corpus);
  });
}

void AddScript(const ProblemCallback& on_problem, CorpusBuilder& corpus) {
  ForEachLineOfBytes(corpus.files().recordings, on_problem, [&](std::string_view line, int64_t number) {
    if (const std::optional<Script::Entry> entry = Script::ParseLine(line, number))
      corpus.AddUtterance({.key = UtteranceKeyOf(entry->key), .line = number}, {.location = entry->location});
  });
}

using LabelCallback =
    std::function<void(std::optional<size_t> utterance, const std::string& key, std::string_view value, int64_t line)>;

/// Gives the entries of a table about utterances. It looks up several at a time, for a large table in another order.
void ForEachLabel(const std::string& table, const ProblemCallback& on_problem, CorpusBuilder& corpus,
                  const LabelCallback& take) {
  if (!IsPresent(table)) return;
  constexpr size_t kAtOnce = 32;
  std::vector<uint32_t> first_lines(corpus.size());
  std::vector<std::string> keys;
  std::vector<std::pair<std::string, int64_t>> values;
  // Problems wait, since ForEachEntry would give them the place of the line that it is at.
  std::vector<std::string> problems;
  const auto flush = [&] {
    corpus.PrefetchUtterances(keys);
    for (size_t i = 0; i < keys.size(); ++i) {
      const auto& [value, line] = values[i];
      try {
        const std::optional<size_t> index = corpus.FindUtterance(keys[i]);
        if (index && first_lines[*index] != 0)
          throw Error(fmt::format("duplicate key '{}', first on line {}", keys[i], first_lines[*index]));
        if (index) first_lines[*index] = line;
        take(index, keys[i], value, line);
      } catch (const Error& error) {
        problems.push_back(fmt::format("{}:{}: {}", table, line, error.what()));
      }
    }
    keys.clear();
    values.clear();
  };
  ForEachEntry(table, on_problem, [&](const std::string& key, std::string_view value, int64_t line) {
    keys.push_back(key);
    values.emplace_back(value, line);
    if (keys.size() == kAtOnce) flush();
  });
  flush();
  for (const std::string& problem : problems) ReportProblem(on_problem, problem);
}

void AddTranscripts(std::string_view speech, const ProblemCallback& on_problem, CorpusBuilder& corpus) {
  const std::string& text = corpus.files().transcripts;
  std::string first_unused;
  size_t unused = 0;
  const auto take = [&](std::optional<size_t> index, const std::string& key, std::string_view value, int64_t line) {
    if (index) return corpus.SetTranscript(*index, value);
    const std::string problem = fmt::format("{}:{}: '{}' has no {}", text, line, key, speech);
    if (on_problem) return on_problem(problem);
    if (unused++ == 0) first_unused = problem;
  };
  ForEachLabel(text, on_problem, corpus, take);
  if (unused > 0) fmt::print(stderr, "warning: {}; transcripts ignored for this reason: {}\n", first_unused, unused);
}

void AddSpeakers(const ProblemCallback& on_problem, CorpusBuilder& corpus) {
  const auto take = [&](std::optional<size_t> index, const std::string& key, std::string_view value, int64_t) {
    const std::string speaker = ParseSpeaker(key, value);
    if (index) corpus.SetSpeaker(*index, speaker);
  };
  ForEachLabel(corpus.files().speakers, on_problem, corpus, take);
}

}  // namespace

bool IsDataDir(const std::filesystem::path& folder) {
  // A folder of audio may have a folder named "text".
  const auto has = [&](const char* file) { return IsPresent(folder / file) && !is_directory(folder / file); };
  return std::ranges::any_of(std::array{"wav.scp", "feats.scp", "segments", "text", "utt2spk"}, has);
}

Corpus ReadDataDir(const std::filesystem::path& directory, InputKind preferred, const ProblemCallback& on_problem) {
  const bool stored =
      IsPresent(directory / "feats.scp") && (preferred == InputKind::kFeatures || !IsPresent(directory / "wav.scp"));
  const std::string speech = directory / (stored ? "feats.scp" : "wav.scp");
  const std::string segments = directory / "segments";
  CorpusBuilder builder(
      {speech, !stored && IsPresent(segments) ? segments : speech, directory / "text", directory / "utt2spk"});
  stored ? AddScript(on_problem, builder) : AddAudio(on_problem, builder);
  AddTranscripts(stored ? "features" : "audio", on_problem, builder);
  AddSpeakers(on_problem, builder);
  Corpus corpus = std::move(builder).Finish();
  if (!stored) return corpus;
  corpus.stored = {speech, IsPresent(directory / "vad.scp") ? std::optional(directory / "vad.scp") : std::nullopt};
  return corpus;
}

Corpus ReadScriptIndex(const std::filesystem::path& script) {
  CorpusBuilder builder({script});
  AddScript(nullptr, builder);
  return std::move(builder).Finish();
}

}  // namespace senone
