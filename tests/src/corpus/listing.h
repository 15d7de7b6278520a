#pragma once

#include <string>
#include <vector>

#include <fmt/core.h>

#include "src/corpus/corpus.h"

namespace senone {

/// A line for each utterance, such as "u by ann: 'HELLO' in a.wav channel 1 from 2 to 3".
inline std::vector<std::string> Listing(const Corpus& corpus) {
  std::vector<std::string> lines;
  for (const Utterance& one : corpus.Utterances()) {
    const Recording recording = corpus.RecordingOf(one);
    const std::optional<AudioSource>& source = recording.source;
    std::string line = fmt::format("{} by {}: {} in {}", one.key, one.speaker,
                                   one.transcript ? fmt::format("'{}'", *one.transcript) : "none",
                                   source ? source->Name() : fmt::format("unlisted {}", recording.key));
    if (source && source->channel != AudioSource::kMixed) line += fmt::format(" channel {}", source->channel);
    if (one.start_seconds != 0) line += fmt::format(" from {:g}", one.start_seconds);
    if (one.end_seconds) line += fmt::format(" to {:g}", *one.end_seconds);
    lines.push_back(line);
  }
  return lines;
}

}  // namespace senone
