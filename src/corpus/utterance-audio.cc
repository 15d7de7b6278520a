#include "src/corpus/utterance-audio.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <map>
#include <vector>

#include <fmt/core.h>

#include "cudamatrix/error.h"

namespace senone {
namespace {

// Segment times are often rounded or taken from another copy of the audio. Kaldi allows the same.
constexpr double kMaxOvershootSeconds = 0.5;

Audio ReadRecording(const Recording& recording) {
  if (!recording.source) throw Error(fmt::format("recording '{}' is not in wav.scp", recording.key));
  Audio audio = ReadAudio(*recording.source);
  if (audio.samples.empty()) throw Error(fmt::format("{}: holds no samples", recording.source->Name()));
  return audio;
}

Audio CutSegment(const Audio& audio, const Utterance& utterance, const AudioSource& source) {
  const double start = utterance.start_seconds;
  const double end = utterance.end_seconds.value_or(audio.Seconds());
  if (start < 0 || start >= audio.Seconds() || end > audio.Seconds() + kMaxOvershootSeconds) {
    throw Error(fmt::format("{}: the segment from {:g} to {:g} s lies outside its {:g} s of audio", source.Name(),
                            start, end, audio.Seconds()));
  }
  const auto sample_at = [&audio](double seconds) {
    return audio.samples.begin() + std::llround(std::clamp(seconds, 0.0, audio.Seconds()) * audio.sample_rate);
  };
  if (sample_at(end) <= sample_at(start)) {
    throw Error(fmt::format("{}: the segment from {:g} to {:g} s is empty", source.Name(), start, end));
  }
  return {{sample_at(start), sample_at(end)}, audio.sample_rate};
}

/// `utterances` all belong to one recording. The callbacks run outside the try blocks: their errors are not bad audio.
void VisitRecording(const Corpus& corpus, const std::vector<size_t>& utterances, const AudioCallback& on_audio,
                    const FailureCallback& on_failure) {
  const Recording& recording = corpus.recordings[corpus.utterances[utterances.front()].recording];
  Audio audio;
  try {
    audio = ReadRecording(recording);
  } catch (const Error& error) {
    for (const size_t index : utterances) on_failure(index, error.what());
    return;
  }
  for (const size_t index : utterances) {
    Audio segment;
    try {
      segment = CutSegment(audio, corpus.utterances[index], recording.source.value());
    } catch (const Error& error) {
      on_failure(index, error.what());
      continue;
    }
    on_audio(index, segment);
  }
}

std::vector<std::vector<size_t>> GroupByRecording(const Corpus& corpus, std::span<const size_t> utterances) {
  std::map<size_t, std::vector<size_t>> by_recording;
  for (const size_t index : utterances) by_recording[corpus.utterances.at(index).recording].push_back(index);
  std::vector<std::vector<size_t>> groups;
  groups.reserve(by_recording.size());
  for (auto& [recording, group] : by_recording) groups.push_back(std::move(group));
  return groups;
}

}  // namespace

void ForEachUtteranceAudio(const Corpus& corpus, std::span<const size_t> utterances, const AudioCallback& on_audio,
                           const FailureCallback& on_failure) {
  const std::vector<std::vector<size_t>> groups = GroupByRecording(corpus, utterances);
  // An exception may not leave an OpenMP loop, so the first one is carried out of it.
  std::atomic<bool> failed = false;
  std::exception_ptr exception;
#pragma omp parallel for schedule(dynamic)
  for (const std::vector<size_t>& group : groups) {
    if (failed) continue;
    try {
      VisitRecording(corpus, group, on_audio, on_failure);
    } catch (...) {
      if (!failed.exchange(true)) exception = std::current_exception();
    }
  }
  if (exception) std::rethrow_exception(exception);
}

}  // namespace senone
