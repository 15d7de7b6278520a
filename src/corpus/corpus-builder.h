#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/corpus/corpus.h"

namespace senone {

/// Makes a corpus from lines in any order. It copies the text that it is given. Its errors, such as a duplicate key,
/// leave it usable, and leave it to the caller to name the file and line.
class CorpusBuilder {
 public:
  static constexpr size_t kLongestKey = 4096;

  explicit CorpusBuilder(CorpusFiles files);
  CorpusBuilder(const CorpusBuilder&) = delete;
  CorpusBuilder& operator=(const CorpusBuilder&) = delete;

  const CorpusFiles& files() const { return corpus_.files; }
  size_t size() const { return corpus_.size(); }

  size_t AddRecording(const Recording& recording);
  std::optional<size_t> FindRecording(std::string_view key) { return recording_keys_.Find(key); }
  Recording RecordingAt(size_t index) const { return corpus_.RecordingAt(index); }

  void AddUtterance(const Utterance& utterance);
  /// With a recording of its own, which has its key and which FindRecording does not know.
  void AddUtterance(Utterance utterance, const AudioSource& source);
  /// Until Finish, utterances are numbered as they came.
  std::optional<size_t> FindUtterance(std::string_view key) { return utterance_keys_.Find(key); }
  /// Makes finding these few dozen keys several times faster, by waiting for all their memory at once.
  void PrefetchUtterances(std::span<const std::string> keys) const { utterance_keys_.Prefetch(keys); }
  void SetTranscript(size_t utterance, std::string_view transcript);
  void SetSpeaker(size_t utterance, std::string_view speaker);

  Corpus Finish() &&;

 private:
  /// A hash table of the numbers of keys that are kept elsewhere, in a fifth of the memory of a KeyIndex.
  class Keys {
   public:
    explicit Keys(std::function<const char*(uint32_t)> key_of) : key_of_(std::move(key_of)) {}

    void Add(uint32_t number);
    void Prefetch(std::span<const std::string> keys) const;
    std::optional<size_t> Find(std::string_view key);

   private:
    /// The slot that holds the key, or the free one that would; and some of the bits of its hash, which a slot holds
    /// too.
    std::pair<uint32_t*, uint32_t> SlotOf(std::string_view key);

    std::function<const char*(uint32_t)> key_of_;
    std::vector<uint32_t> slots_ = std::vector<uint32_t>(16);
    /// Which numbers are in the table.
    std::vector<bool> added_;
    size_t count_ = 0;
    /// Lists mostly have the same order, so while they do, this is tried first.
    size_t expected_ = 0;
    bool in_step_ = false;
  };

  void CheckNewUtterance(const Utterance& utterance);
  size_t AppendRecording(const Recording& recording);
  void AppendUtterance(const Utterance& utterance);
  /// Gives `last` if that has the same text.
  TextPool::Handle AddUnlessSame(std::string_view text, TextPool::Handle& last);

  Corpus corpus_;
  Keys recording_keys_;
  Keys utterance_keys_;
  TextPool::Handle last_folder_ = TextPool::kNone;
  TextPool::Handle last_speaker_ = TextPool::kNone;
};

}  // namespace senone
