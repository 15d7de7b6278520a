#include "src/corpus/corpus.h"

#include <algorithm>
#include <numeric>

#include "src/io/text.h"

namespace senone {

Utterance Corpus::operator[](size_t index) const {
  const UtteranceRow& row = utterances_[index];
  Utterance utterance{.key = text_[row.key], .recording = row.recording, .line = row.line};
  if (row.speaker != TextPool::kNone) utterance.speaker = text_[row.speaker];
  if (row.transcript != TextPool::kNone) utterance.transcript = text_[row.transcript];
  if (row.has_start) utterance.start_seconds = times_[row.times];
  if (row.has_end) utterance.end_seconds = times_[row.times + (row.has_start ? 1 : 0)];
  return utterance;
}

Recording Corpus::RecordingAt(size_t index) const {
  const RecordingRow& row = recordings_[index];
  const std::string_view key = text_[row.text];
  if (row.folder == TextPool::kNone) return {key, std::nullopt, row.line};
  const char* const name = text_[row.text] + key.size() + 1;
  return {key,
          AudioSource{row.kind, std::string(text_[row.folder]).append(row.has_key ? key : "").append(name),
                      row.channel == AudioSource::kMixed ? channel : row.channel},
          row.line};
}

std::optional<size_t> Corpus::Find(std::string_view key) const {
  const auto key_of = [&](const UtteranceRow& row) { return std::string_view(text_[row.key]); };
  const auto found = std::ranges::lower_bound(utterances_, key, {}, key_of);
  if (found == utterances_.end() || key_of(*found) != key) return std::nullopt;
  return found - utterances_.begin();
}

std::string UtteranceKeyOf(const std::string& table_key) {
  return IsUtf8Text(table_key) ? ComposeAccents(table_key) : table_key;
}

std::vector<size_t> AllUtterances(const Corpus& corpus) {
  std::vector<size_t> all(corpus.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace senone
