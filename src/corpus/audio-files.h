#pragma once

#include <span>
#include <string>

#include "src/corpus/corpus.h"

namespace senone {

/// An utterance per file, keyed by the file's stem: {"a/my talk.wav", "b/my talk.mp3"} gives "my_talk" and "my_talk-2".
/// The paths are never run as commands.
Corpus CorpusFromAudioFiles(std::span<const std::string> paths);

/// One folder is a data directory, read as ReadDataDir does. Anything else is a list of audio files.
Corpus ReadDataDirOrAudioFiles(std::span<const std::string> paths, InputKind preferred = InputKind::kAudio);

}  // namespace senone
