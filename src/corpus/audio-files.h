#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "src/corpus/corpus.h"
#include "src/corpus/list-lines.h"

namespace senone {

/// A name made fit to be the key of a table: one word of UTF-8, with accents composed.
std::string AsKey(std::string_view name);
/// "./a/my talk.wav" gives "a/my_talk".
std::string KeyOfPath(std::string_view path);

/// The lines of a text file, joined by spaces.
std::string ReadTranscriptFile(const std::filesystem::path& path);

/// An utterance per file, keyed by the file's stem: {"a/my talk.wav", "b/my talk.mp3"} gives "my_talk" and "my_talk-2".
/// The paths are never run as commands.
Corpus CorpusFromAudioFiles(std::span<const std::string> paths);

/// An utterance per audio file at any depth, keyed by its path in the folder. Its speaker is that path's first folder,
/// and its transcript is beside it: in a `.txt` or `.lab` file of the same name, or in a `.trans.txt` table.
Corpus ReadAudioFolder(const std::filesystem::path& folder, const ProblemCallback& on_problem = nullptr);

}  // namespace senone
