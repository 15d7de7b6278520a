#pragma once

#include <cstddef>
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
  size_t recording = 0;  ///< Index into Corpus::recordings.
  double start_seconds = 0;
  std::optional<double> end_seconds = std::nullopt;  ///< Empty for the end of the recording.
};

/// An index of speech; it holds no audio. Both lists are sorted by key.
struct Corpus {
  std::vector<Recording> recordings;
  std::vector<Utterance> utterances;
};

/// The index of each.
std::vector<size_t> AllUtterances(const Corpus& corpus);

/// An utterance for each recording, with its key.
std::vector<Utterance> WholeRecordings(const std::vector<Recording>& recordings);

}  // namespace senone
