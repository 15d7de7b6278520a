#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "src/corpus/corpus-builder.h"

namespace senone {

/// What a line of a manifest may say.
enum class Field : uint8_t { kAudio, kKey, kTranscript, kSpeaker, kStart, kEnd, kDuration, kChannel };
inline constexpr std::array kFields{Field::kAudio, Field::kKey, Field::kTranscript, Field::kSpeaker,
                                    Field::kStart, Field::kEnd, Field::kDuration,   Field::kChannel};

/// The names that manifests give a field. Of several in one line, the first here counts.
std::span<const std::string_view> NamesOf(Field field);

/// A value for each field.
template <class Value>
class PerField {
 public:
  std::optional<Value>& operator[](Field field) { return values_[static_cast<size_t>(field)]; }
  const std::optional<Value>& operator[](Field field) const { return values_[static_cast<size_t>(field)]; }

 private:
  std::array<std::optional<Value>, kFields.size()> values_;
};
using ManifestRow = PerField<std::string>;

/// Makes a corpus from a manifest's lines. Their paths are only ever files. Its errors do not say where the line is.
class ManifestBuilder {
 public:
  explicit ManifestBuilder(const CorpusFiles& files) : corpus_(files) {}

  /// A relative path starts from the manifest's folder, from `clips` in that, or from the current one: the first in
  /// which a line's file is found holds from then on.
  AudioSource SourceAt(std::string_view path, int16_t channel = AudioSource::kMixed);
  /// An utterance of the row's audio.
  void Add(const ManifestRow& row, int64_t line);
  /// An utterance of a recording that the corpus has. The row must have a key.
  void Add(const ManifestRow& row, int64_t line, size_t recording);

  CorpusBuilder& corpus() { return corpus_; }

 private:
  CorpusBuilder corpus_;
  std::optional<std::string> base_;
};

}  // namespace senone
