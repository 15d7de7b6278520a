#include "src/corpus/json-manifest.h"

#include <algorithm>

#include <fmt/format.h>

#include "cudamatrix/error.h"
#include "src/corpus/audio-files.h"
#include "src/corpus/manifest-builder.h"
#include "src/io/json.h"
#include "src/io/large-text.h"
#include "src/io/text.h"

namespace senone {
namespace {

using Json = nlohmann::json;

void ForEachObject(const std::string& path, const ProblemCallback& on_problem,
                   const std::function<void(const Json& object, int64_t line)>& take) {
  ForEachLine(path, on_problem, [&](std::string_view line, int64_t number) {
    if (!Trim(line).starts_with('{')) throw Error("it is not a JSON object, and a manifest has one on each line");
    try {
      take(ParseJson(line), number);
    } catch (const Json::exception& error) {
      const std::string_view cause = error.what();
      throw Error(fmt::format("it is not a manifest's line of JSON: {:.200}", cause.substr(cause.find(' ') + 1)));
    }
  });
}

/// A string, or a number as text.
std::optional<std::string> TextOf(const Json& object, std::string_view name) {
  const auto member = object.find(name);
  if (member == object.end() || member->is_null()) return std::nullopt;
  if (member->is_string()) return member->get<std::string>();
  if (member->is_number_float()) return fmt::to_string(member->get<double>());
  if (member->is_number()) return member->dump();
  throw Error(fmt::format("'{}' must be a string or a number", name));
}

std::string RequiredText(const Json& object, std::string_view name) {
  std::string text = TextOf(object, name).value_or("");
  if (Trim(text).empty()) throw Error(fmt::format("it has no '{}'", name));
  return text;
}

ManifestRow RowOf(const Json& object, std::span<const Field> fields) {
  // Comparing lengths first is several times faster than asking the object for each name.
  std::vector<std::string_view> members;
  members.reserve(object.size());
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) members.emplace_back(name);
  ManifestRow row;
  for (const Field field : fields) {
    for (const std::string_view name : NamesOf(field)) {
      if (!row[field] && std::ranges::count(members, name) > 0) row[field] = TextOf(object, name);
    }
  }
  return row;
}

Corpus ReadNemo(const std::string& path, const ProblemCallback& on_problem) {
  ManifestBuilder builder({path});
  ForEachObject(path, on_problem, [&](const Json& object, int64_t line) {
    ManifestRow row = RowOf(object, kFields);
    if (const auto file = TextOf(object, "text_filepath"); file && !row[Field::kTranscript])
      row[Field::kTranscript] = ReadTranscriptFile(builder.SourceAt(*file).location);
    builder.Add(row, line);
  });
  return std::move(builder.corpus()).Finish();
}

/// Lhotse gives one, or a list.
std::vector<int> ChannelsOf(const Json& value) {
  RefuseHugeFloats(value);
  return value.is_array() ? value.get<std::vector<int>>() : std::vector{value.get<int>()};
}

/// A recording that has more than one channel is known by "ID:0", "ID:1" and, for their mean, "ID:0,1".
std::string KeyOfChannels(std::string_view id, std::span<const int> channels) {
  return fmt::format("{}:{}", id, fmt::join(channels, ","));
}

void AddLhotseRecording(const Json& object, int64_t line, bool as_utterance, ManifestBuilder& builder) {
  constexpr size_t kMostChannels = 1024;
  const std::string id = AsKey(RequiredText(object, "id"));
  for (const Json& transform : object.value("transforms", Json())) {
    if (const std::string name = RequiredText(transform, "name"); name != "Resample")
      throw Error(
          fmt::format("'{}' has the transform '{:.200}', which is not applied; use the original recordings", id, name));
  }
  const Json& sources = object.at("sources");
  for (const Json& source : sources) {
    if (const std::string type = RequiredText(source, "type"); type != "file")
      throw Error(fmt::format(
          "'{}' has a source of type '{:.200}', and a manifest can only name files; wav.scp can run commands", id,
          type));
    const std::string path = RequiredText(source, "source");
    const std::vector<int> channels = ChannelsOf(source.at("channels"));
    if (channels.size() > kMostChannels) throw Error(fmt::format("'{}' has more than {} channels", id, kMostChannels));
    const bool is_alone = sources.size() == 1 && (channels.size() == 1 || as_utterance);
    const std::string key = is_alone ? id : KeyOfChannels(id, channels);
    const size_t recording = builder.corpus().AddRecording({key, builder.SourceAt(path), line});
    if (as_utterance) {
      ManifestRow row = RowOf(object, std::array{Field::kDuration});
      row[Field::kKey] = key;
      builder.Add(row, line, recording);
    }
    for (size_t i = 0; channels.size() > 1 && i < channels.size(); ++i)
      builder.corpus().AddRecording(
          {KeyOfChannels(id, {&channels[i], 1}), builder.SourceAt(path, static_cast<int16_t>(i)), line});
  }
}

void AddLhotseSupervision(const Json& object, int64_t line, ManifestBuilder& builder) {
  ManifestRow row = RowOf(object, std::array{Field::kTranscript, Field::kSpeaker});
  row[Field::kKey] = RequiredText(object, "id");
  row[Field::kStart] = RequiredText(object, "start");
  row[Field::kEnd] = fmt::to_string(ParseSeconds(*row[Field::kStart]) + ParseSeconds(RequiredText(object, "duration")));
  const std::string id = AsKey(RequiredText(object, "recording_id"));
  const std::string key = KeyOfChannels(id, ChannelsOf(object.value("channel", Json(0))));
  CorpusBuilder& corpus = builder.corpus();
  std::optional<size_t> recording = corpus.FindRecording(id);
  if (!recording) recording = corpus.FindRecording(key);
  builder.Add(row, line, recording ? *recording : corpus.AddRecording({key, std::nullopt}));
}

/// The file beside `path` that has `other` in its name in place of `own`, compressed or not.
std::optional<std::string> FindCompanion(const std::filesystem::path& path, std::string_view own,
                                         std::string_view other) {
  std::string name = path.filename();
  const size_t place = name.find(own);
  if (place == std::string::npos) return std::nullopt;
  const std::string same = path.parent_path() / name.replace(place, own.size(), other);
  for (const std::string& candidate : {same, same.ends_with(".gz") ? same.substr(0, same.size() - 3) : same + ".gz"}) {
    if (std::filesystem::exists(candidate)) return candidate;
  }
  return std::nullopt;
}

Corpus ReadLhotse(const std::string& recordings, const std::optional<std::string>& supervisions,
                  const ProblemCallback& on_problem) {
  ManifestBuilder builder({recordings, supervisions.value_or(recordings)});
  ForEachObject(recordings, on_problem,
                [&](const Json& object, int64_t line) { AddLhotseRecording(object, line, !supervisions, builder); });
  if (supervisions)
    ForEachObject(*supervisions, on_problem,
                  [&](const Json& object, int64_t line) { AddLhotseSupervision(object, line, builder); });
  return std::move(builder.corpus()).Finish();
}

/// Null if the first lines have none.
Json FirstObject(const std::filesystem::path& path) {
  constexpr int kLinesTried = 100;
  LargeTextReader lines(path);
  for (int i = 0; i < kLinesTried; ++i) {
    const std::string_view line = lines.NextBytes().value_or("").substr(0, kLongestListLine);
    try {
      if (Json object = ParseJson(line); object.is_object()) return object;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is reported when its turn comes.
    }
  }
  return {};
}

}  // namespace

Corpus ReadJsonManifest(const std::filesystem::path& path, const ProblemCallback& on_problem) {
  const Json first = FirstObject(path);
  if (first.contains("supervisions") || first.contains("tracks"))
    throw Error(fmt::format(
        "{}: it holds Lhotse's cuts; give the recordings and supervisions that 'lhotse cut decompose' makes",
        path.string()));
  if (first.contains("sources") && first.contains("sampling_rate"))
    return ReadLhotse(path, FindCompanion(path, "recordings", "supervisions"), on_problem);
  if (!first.contains("recording_id") || first.contains("audio_filepath")) return ReadNemo(path, on_problem);
  const std::optional<std::string> recordings = FindCompanion(path, "supervisions", "recordings");
  if (recordings) return ReadLhotse(*recordings, path, on_problem);
  throw Error(
      fmt::format("{}: Lhotse's supervisions need their recordings beside them, in a file that has 'recordings' in its "
                  "name where this has 'supervisions'",
                  path.string()));
}

}  // namespace senone
