#include "src/corpus/corpus-builder.h"

#include <algorithm>
#include <cstring>
#include <string>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

/// A slot holds a number plus one in these bits, and is 0 if free.
constexpr uint32_t kNumberBits = Corpus::kMostUtterances;

size_t HashOf(std::string_view key) { return std::hash<std::string_view>()(key); }
uint32_t TagOf(size_t hash) { return static_cast<uint32_t>(hash >> 32U) & ~kNumberBits; }

void CheckNoNul(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw Error("it holds a NUL character");
}

void CheckKey(std::string_view key, size_t keys_so_far) {
  CheckNoNul(key);
  if (key.size() > CorpusBuilder::kLongestKey)
    throw Error(fmt::format("the key '{:.40}...' is longer than {} bytes", key, CorpusBuilder::kLongestKey));
  if (keys_so_far == Corpus::kMostUtterances)
    throw Error(fmt::format("it is past the limit of {} keys", Corpus::kMostUtterances));
}

Error Duplicate(std::string_view key, uint32_t first_line) {
  return Error(
      fmt::format("duplicate key '{}'{}", key, first_line > 0 ? fmt::format(", first on line {}", first_line) : ""));
}

}  // namespace

std::pair<uint32_t*, uint32_t> CorpusBuilder::Keys::SlotOf(std::string_view key) {
  const size_t hash = HashOf(key);
  const uint32_t tag = TagOf(hash);
  for (size_t place = hash;; ++place) {
    uint32_t& slot = slots_[place & (slots_.size() - 1)];
    if (slot == 0 || ((slot & ~kNumberBits) == tag && key_of_((slot & kNumberBits) - 1) == key)) return {&slot, tag};
  }
}

void CorpusBuilder::Keys::Add(uint32_t number) {
  constexpr uint32_t kAhead = 16;
  added_.resize(number);
  added_.push_back(true);
  if (3 * ++count_ > 2 * slots_.size()) {
    const size_t size = 2 * slots_.size();
    slots_ = std::vector<uint32_t>();
    slots_.resize(size);
    number = 0;
  }
  for (; number < added_.size(); ++number) {
    if (number + kAhead < added_.size())
      __builtin_prefetch(&slots_[HashOf(key_of_(number + kAhead)) & (slots_.size() - 1)]);
    if (!added_[number]) continue;
    const auto [slot, tag] = SlotOf(key_of_(number));
    *slot = tag | (number + 1);
  }
}

void CorpusBuilder::Keys::Prefetch(std::span<const std::string> keys) const {
  const size_t mask = slots_.size() - 1;
  std::vector<size_t> hashes;
  for (const std::string& key : keys) __builtin_prefetch(&slots_[hashes.emplace_back(HashOf(key)) & mask]);
  std::vector<uint32_t> numbers;
  for (const size_t hash : hashes) {
    for (size_t place = hash; slots_[place & mask] != 0; ++place) {
      const uint32_t slot = slots_[place & mask];
      if ((slot & ~kNumberBits) == TagOf(hash)) numbers.push_back((slot & kNumberBits) - 1);
    }
  }
  for (const uint32_t number : numbers) __builtin_prefetch(key_of_(number));
}

std::optional<size_t> CorpusBuilder::Keys::Find(std::string_view key) {
  if (in_step_ && expected_ < added_.size() && added_[expected_] && key_of_(expected_) == key) return expected_++;
  const uint32_t slot = *SlotOf(key).first;
  if (slot == 0) return std::nullopt;
  in_step_ = (slot & kNumberBits) == expected_ + 1;
  expected_ = slot & kNumberBits;
  return expected_ - 1;
}

CorpusBuilder::CorpusBuilder(CorpusFiles files)
    : recording_keys_([this](uint32_t index) { return corpus_.text_[corpus_.recordings_[index].text]; }),
      utterance_keys_([this](uint32_t index) { return corpus_.text_[corpus_.utterances_[index].key]; }) {
  corpus_.files = std::move(files);
}

TextPool::Handle CorpusBuilder::AddUnlessSame(std::string_view text, TextPool::Handle& last) {
  if (last == TextPool::kNone || corpus_.text_[last] != text) last = corpus_.text_.Add(text);
  return last;
}

size_t CorpusBuilder::AppendRecording(const Recording& recording) {
  CheckKey(recording.key, corpus_.recordings_.size());
  Corpus::RecordingRow row{0, TextPool::kNone, static_cast<uint32_t>(recording.line), AudioSource::Kind::kFile, false,
                           0};
  std::string text(recording.key);
  if (recording.source) {
    const std::string_view location = recording.source->location;
    CheckNoNul(location);
    const size_t key_place = location.rfind(recording.key);
    row.has_key = key_place != std::string_view::npos;
    // A matrix's place is its archive, a colon and a number.
    const size_t split = row.has_key ? key_place : location.find_last_of("/:") + 1;
    row.folder = AddUnlessSame(location.substr(0, split), last_folder_);
    row.kind = recording.source->kind;
    row.channel = recording.source->channel;
    text.append(1, '\0').append(location.substr(split + (row.has_key ? recording.key.size() : 0)));
  }
  row.text = corpus_.text_.Add(text);
  corpus_.recordings_.push_back(row);
  return corpus_.recordings_.size() - 1;
}

size_t CorpusBuilder::AddRecording(const Recording& recording) {
  if (const auto first = FindRecording(recording.key)) throw Duplicate(recording.key, corpus_.recordings_[*first].line);
  const size_t index = AppendRecording(recording);
  recording_keys_.Add(index);
  return index;
}

void CorpusBuilder::CheckNewUtterance(const Utterance& utterance) {
  CheckKey(utterance.key, size());
  CheckNoNul(utterance.speaker);
  CheckNoNul(utterance.transcript.value_or(""));
  if (const auto first = FindUtterance(utterance.key)) throw Duplicate(utterance.key, corpus_.utterances_[*first].line);
}

void CorpusBuilder::AppendUtterance(const Utterance& utterance) {
  TextPool::Handle key = corpus_.recordings_.at(utterance.recording).text;
  Corpus::UtteranceRow row{.key = AddUnlessSame(utterance.key, key),
                           .speaker = TextPool::kNone,
                           .transcript = TextPool::kNone,
                           .recording = static_cast<uint32_t>(utterance.recording),
                           .times = static_cast<uint32_t>(corpus_.times_.size()),
                           .has_start = utterance.start_seconds != 0,
                           .has_end = utterance.end_seconds.has_value(),
                           .line = static_cast<uint32_t>(utterance.line)};
  if (row.has_start) corpus_.times_.push_back(utterance.start_seconds);
  if (utterance.end_seconds) corpus_.times_.push_back(*utterance.end_seconds);
  const size_t index = size();
  corpus_.utterances_.push_back(row);
  utterance_keys_.Add(index);
  if (utterance.HasSpeaker()) SetSpeaker(index, utterance.speaker);
  if (utterance.transcript) SetTranscript(index, *utterance.transcript);
}

void CorpusBuilder::AddUtterance(const Utterance& utterance) {
  CheckNewUtterance(utterance);
  AppendUtterance(utterance);
}

void CorpusBuilder::AddUtterance(Utterance utterance, const AudioSource& source) {
  CheckNewUtterance(utterance);
  utterance.recording = AppendRecording({utterance.key, source, utterance.line});
  AppendUtterance(utterance);
}

void CorpusBuilder::SetTranscript(size_t utterance, std::string_view transcript) {
  corpus_.utterances_[utterance].transcript = corpus_.text_.Add(transcript);
}

void CorpusBuilder::SetSpeaker(size_t utterance, std::string_view speaker) {
  Corpus::UtteranceRow& row = corpus_.utterances_[utterance];
  if (corpus_.text_[row.key] != speaker) row.speaker = AddUnlessSame(speaker, last_speaker_);
}

Corpus CorpusBuilder::Finish() && {
  const auto by_key = [&text = corpus_.text_](const Corpus::UtteranceRow& a, const Corpus::UtteranceRow& b) {
    return std::strcmp(text[a.key], text[b.key]) < 0;
  };
  if (!std::ranges::is_sorted(corpus_.utterances_, by_key)) std::ranges::sort(corpus_.utterances_, by_key);
  return std::move(corpus_);
}

}  // namespace senone
