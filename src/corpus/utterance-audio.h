#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "src/audio/audio.h"
#include "src/corpus/corpus.h"

namespace senone {

using AudioCallback = std::function<void(size_t utterance, const Audio& audio)>;
using FailureCallback = std::function<void(size_t utterance, const std::string& reason)>;

/// Calls one of the callbacks for each of `utterances`, which are indices into corpus.utterances. `on_audio` gets at
/// least one sample, at the recording's own rate; the reason given to `on_failure` names the file and the cause.
///
/// Each recording is decoded once. Recordings are shared among OpenMP threads, so the callbacks run concurrently and
/// in no fixed order. An exception from a callback stops the work and is rethrown.
void ForEachUtteranceAudio(const Corpus& corpus, std::span<const size_t> utterances, const AudioCallback& on_audio,
                           const FailureCallback& on_failure);

}  // namespace senone
