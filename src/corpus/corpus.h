#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "src/audio/audio-reader.h"
#include "src/io/text-pool.h"

namespace senone {

/// Its views, like an utterance's, last as long as the corpus.
struct Recording {
  std::string_view key;
  /// Empty when a segment names this recording but nothing says where it is. Of stored features, the location is that
  /// of the matrix.
  std::optional<AudioSource> source;
  int64_t line = 0;
};

struct Utterance {
  std::string_view key;
  std::string_view speaker = key;  ///< The key, when the speaker is not known.
  /// Absent is not the same as empty, which means that nothing is said.
  std::optional<std::string_view> transcript = std::nullopt;
  size_t recording = 0;
  double start_seconds = 0;
  std::optional<double> end_seconds = std::nullopt;  ///< Empty for the end of the recording.
  int64_t line = 0;

  /// Kaldi's way to say that the speaker is not known is to give the key again.
  bool HasSpeaker() const { return speaker != key; }
};

/// The forms in which a corpus gives its speech.
enum class InputKind : uint8_t { kAudio, kFeatures };

/// The scripts of features that another program made.
struct FeatureScripts {
  std::filesystem::path features;
  /// For each frame, whether it is speech.
  std::optional<std::filesystem::path> speech;
};

/// The files that a corpus was read from, for messages. The last two need not exist.
struct CorpusFiles {
  std::string recordings;
  std::string utterances = recordings;
  std::string transcripts = utterances;
  std::string speakers = utterances;
};

/// An index of speech, sorted by key. It holds no audio, and about 50 bytes for an utterance beyond its text.
class Corpus {
 public:
  static constexpr size_t kMostUtterances = (size_t{1} << 28U) - 1;

  size_t size() const { return utterances_.size(); }
  Utterance operator[](size_t index) const;
  /// The same as the utterance's, and faster.
  size_t RecordingIndex(size_t index) const { return utterances_[index].recording; }
  Recording RecordingOf(const Utterance& utterance) const { return RecordingAt(utterance.recording); }
  std::optional<size_t> Find(std::string_view key) const;
  auto Utterances() const {
    return std::views::iota(size_t{0}, size()) | std::views::transform([this](size_t index) { return (*this)[index]; });
  }
  InputKind Input() const { return stored ? InputKind::kFeatures : InputKind::kAudio; }

  CorpusFiles files;
  std::optional<FeatureScripts> stored;
  /// For the recordings whose list names none.
  int16_t channel = AudioSource::kMixed;

 private:
  friend class CorpusBuilder;
  using Text = TextPool::Handle;

  struct RecordingRow {
    /// The key, a NUL, and what the location has after `folder`, which neighbours share.
    Text text;
    Text folder;
    uint32_t line;
    AudioSource::Kind kind;
    /// Whether the location has the key between those two parts, as most do.
    bool has_key;
    int16_t channel;
  };
  struct UtteranceRow {
    Text key;
    Text speaker;
    Text transcript;
    uint32_t recording;
    /// Where its start and then its end are in `times_`, if it has them.
    uint32_t times : 30;
    bool has_start : 1;
    bool has_end : 1;
    uint32_t line;
  };

  Recording RecordingAt(size_t index) const;

  TextPool text_;
  // A vector would need twice the memory while it grows.
  std::deque<RecordingRow> recordings_;
  std::deque<UtteranceRow> utterances_;
  std::deque<double> times_;
};

/// A Kaldi table's key, which is any bytes, as the text files of a data directory give it.
std::string UtteranceKeyOf(const std::string& table_key);

/// The index of each.
std::vector<size_t> AllUtterances(const Corpus& corpus);

/// Of utterances, which the range gives. One whose speaker is not known has a speaker of its own.
template <class Utterances>
size_t CountSpeakers(Utterances&& utterances) {
  std::unordered_set<std::string_view> known;
  size_t unknown = 0;
  std::string_view last_key;
  for (const Utterance& utterance : utterances) {
    if (utterance.HasSpeaker()) known.insert(utterance.speaker);
    unknown += !utterance.HasSpeaker() && utterance.key != last_key ? 1 : 0;
    last_key = utterance.key;
  }
  return known.size() + unknown;
}

}  // namespace senone
