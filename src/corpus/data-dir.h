#pragma once

#include <filesystem>

#include "src/corpus/corpus.h"
#include "src/corpus/list-lines.h"

namespace senone {

/// Whether it has any of the files below.
bool IsDataDir(const std::filesystem::path& folder);

/// Reads a Kaldi data directory: `wav.scp` and `segments`, or `feats.scp` and `vad.scp`, and then `text` and `utt2spk`.
/// `preferred` decides if it has both kinds. No audio or archive is opened. It warns on
/// standard error of transcripts that have no speech.
Corpus ReadDataDir(const std::filesystem::path& directory, InputKind preferred = InputKind::kAudio,
                   const ProblemCallback& on_problem = nullptr);

/// An utterance for each entry of a table's script.
Corpus ReadScriptIndex(const std::filesystem::path& script);

}  // namespace senone
