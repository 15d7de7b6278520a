#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "src/audio/audio-reader.h"

namespace senone {

struct Recording {
  std::string key;
  std::optional<AudioSource> source;  ///< Empty when a segment names this recording but nothing says where it is.
};

struct Utterance {
  std::string key;
  std::string speaker;  ///< The key, when the speaker is not known.
  std::optional<std::string> transcript =
      std::nullopt;      ///< Absent is not the same as empty, which means that nothing is said.
  size_t recording = 0;  ///< Index into Corpus::recordings, or among the entries of feats.scp.
  double start_seconds = 0;
  std::optional<double> end_seconds = std::nullopt;  ///< Empty for the end of the recording.
};

/// The forms in which a corpus gives its speech.
enum class InputKind : uint8_t { kAudio, kFeatures };

/// The scripts of features that another program made.
struct FeatureScripts {
  std::filesystem::path features;
  /// For each frame, whether it is speech.
  std::optional<std::filesystem::path> speech;
};

/// An index of speech; it holds no audio. Both lists are sorted by key.
struct Corpus {
  std::vector<Recording> recordings;
  std::vector<Utterance> utterances;
  /// In place of the recordings.
  std::optional<FeatureScripts> stored = std::nullopt;

  InputKind Input() const { return stored ? InputKind::kFeatures : InputKind::kAudio; }
};

/// A Kaldi table's key, which is any bytes, as the text files of a data directory give it.
std::string UtteranceKeyOf(const std::string& table_key);

/// The index of each.
std::vector<size_t> AllUtterances(const Corpus& corpus);

/// An utterance for each recording, with its key.
std::vector<Utterance> WholeRecordings(const std::vector<Recording>& recordings);

}  // namespace senone
