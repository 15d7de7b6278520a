#pragma once

#include <filesystem>

#include "src/corpus/corpus.h"

namespace senone {

/// Reads a Kaldi data directory: `wav.scp`, and `segments`, `text` and `utt2spk` where present. No audio is opened.
/// Throws on a malformed line or if there is no utterance; warns on standard error of transcripts that have no audio.
Corpus ReadDataDir(const std::filesystem::path& directory);

}  // namespace senone
