#include "src/corpus/manifest-builder.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "cudamatrix/error.h"
#include "src/corpus/audio-files.h"
#include "src/corpus/list-lines.h"
#include "src/io/find-file.h"
#include "src/io/text.h"

namespace senone {
namespace {

/// The duration of a whole file is often rounded, to as little as one decimal. That must not cut its last samples.
constexpr double kRoundingSeconds = 0.05;

/// A blank cell says nothing.
std::optional<std::string_view> Given(const ManifestRow& row, Field field) {
  const std::string_view value = row[field] ? Trim(*row[field]) : "";
  return value.empty() ? std::nullopt : std::optional(value);
}

int16_t ChannelOf(const ManifestRow& row) {
  const std::optional<std::string_view> text = Given(row, Field::kChannel);
  if (!text) return AudioSource::kMixed;
  if (const auto channel = ParseNumber<int16_t>(*text); channel && *channel >= 0) return *channel;
  throw Error(fmt::format("'{:.200}' is not the number of a channel, from 0", *text));
}

/// An utterance, and the text that it points to.
struct ParsedRow {
  ParsedRow(const ManifestRow& row, int64_t line) : utterance{.key = {}, .line = line} {
    const std::optional<std::string_view> start = Given(row, Field::kStart);
    if (start) utterance.start_seconds = ParseSeconds(*start);
    if (const auto end = Given(row, Field::kEnd)) {
      utterance.end_seconds = ParseSeconds(*end);
    } else if (const double seconds = ParseSeconds(Given(row, Field::kDuration).value_or("0")); seconds != 0) {
      utterance.end_seconds = start ? utterance.start_seconds + seconds : seconds + kRoundingSeconds;
    }
    const std::optional<std::string_view> given_key = Given(row, Field::kKey);
    key = given_key ? AsKey(*given_key) : KeyOfPath(Given(row, Field::kAudio).value_or(""));
    if (!given_key && Given(row, Field::kChannel)) key += fmt::format(":{}", ChannelOf(row));
    if (!given_key && utterance.start_seconds != 0) key += fmt::format("-{:08.0f}", 1000 * utterance.start_seconds);
    utterance.key = utterance.speaker = key;
    if (const auto name = Given(row, Field::kSpeaker)) utterance.speaker = speaker = AsKey(*name);
    if (!row[Field::kTranscript]) return;
    transcript = Trim(*row[Field::kTranscript]);
    std::ranges::replace_if(transcript, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    utterance.transcript = transcript;
  }
  ParsedRow(const ParsedRow&) = delete;
  ParsedRow& operator=(const ParsedRow&) = delete;

  std::string key;
  std::string speaker;
  std::string transcript;
  Utterance utterance;
};

}  // namespace

std::span<const std::string_view> NamesOf(Field field) {
  static const std::array<std::vector<std::string_view>, kFields.size()> kNames{{
      {"audio_filepath", "audio_filename", "audio_path", "wav_filename", "wav", "path", "audio", "file_name",
       "filename", "file"},
      {"id", "key", "utt_id", "utterance_id"},
      {"text", "sentence", "transcript", "transcription", "normalized_text", "wrd"},
      {"speaker", "speaker_id", "spk_id", "client_id", "label"},
      {"offset", "start"},
      {"end"},
      {"duration"},
      {"channel"},
  }};
  return kNames.at(static_cast<size_t>(field));
}

AudioSource ManifestBuilder::SourceAt(std::string_view path, int16_t channel) {
  const auto from = [&](std::string_view base) {
    return AudioSource{AudioSource::Kind::kFile, std::string(base).append(path), channel};
  };
  if (path.starts_with('/')) return from("");
  if (base_) return from(*base_);
  const std::string& manifest = corpus_.files().recordings;
  const std::string folder = manifest.substr(0, manifest.rfind('/') + 1);
  for (const std::string& base : {folder, folder + "clips/", std::string()}) {
    if (std::error_code absent; exists(WithAccentsAsOnDisk(from(base).location), absent))
      return from(base_.emplace(base));
  }
  return from(folder);
}

void ManifestBuilder::Add(const ManifestRow& row, int64_t line) {
  const std::optional<std::string_view> path = Given(row, Field::kAudio);
  if (!path) throw Error(fmt::format("it names no audio file, by any of {}", fmt::join(NamesOf(Field::kAudio), ", ")));
  const AudioSource source = SourceAt(*path, ChannelOf(row));
  if (!Given(row, Field::kStart)) return corpus_.AddUtterance(ParsedRow(row, line).utterance, source);
  // Segments share their recording, so that it is decoded once.
  const std::string key =
      KeyOfPath(*path) + (source.channel == AudioSource::kMixed ? "" : fmt::format(":{}", source.channel));
  const std::optional<size_t> known = corpus_.FindRecording(key);
  const bool is_same = known && corpus_.RecordingAt(*known).source.value().location == source.location;
  Add(row, line, is_same ? *known : corpus_.AddRecording({key, source, line}));
}

void ManifestBuilder::Add(const ManifestRow& row, int64_t line, size_t recording) {
  ParsedRow parsed(row, line);
  parsed.utterance.recording = recording;
  corpus_.AddUtterance(parsed.utterance);
}

}  // namespace senone
