#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "src/corpus/corpus.h"
#include "src/corpus/list-lines.h"
#include "src/io/text-table.h"

namespace senone {

struct CorpusOptions {
  /// For a Kaldi data directory that has both kinds.
  InputKind preferred = InputKind::kAudio;
  int16_t channel = AudioSource::kMixed;
  /// Without it, the first bad line throws.
  ProblemCallback on_problem = nullptr;
};

/// Reads the index of a Kaldi data directory, a manifest or a folder of audio. No audio or archive is opened. Throws if
/// there is no utterance.
Corpus ReadCorpus(const std::filesystem::path& data, const CorpusOptions& options = {});

/// One folder or manifest is read as above. Anything else is a list of audio files.
Corpus ReadCorpusOrAudioFiles(std::span<const std::string> paths, const CorpusOptions& options = {});

/// Whether the path is a manifest or a folder of audio, where a command also takes a Kaldi directory or a plain text.
bool IsOtherCorpus(const std::filesystem::path& path);

/// From the table itself, or "-" for standard input, or a corpus of any kind.
TextTable ReadTranscripts(const std::filesystem::path& path);
TextTable ReadSpeakers(const std::filesystem::path& path);

}  // namespace senone
