#include "src/corpus/utterance-audio.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/corpus/for-each-in-parallel.h"

namespace senone {
namespace {

// Segment times are often rounded or taken from another copy of the audio. Kaldi allows the same.
constexpr double kMaxOvershootSeconds = 0.5;
constexpr int64_t kEndless = std::numeric_limits<int64_t>::max() / 4;

/// One that is not can only fail, and its message needs the length of the recording.
bool IsWellFormed(const Utterance& utterance) {
  return utterance.start_seconds >= 0 && (!utterance.end_seconds || *utterance.end_seconds > utterance.start_seconds);
}

}  // namespace

RecordingReader::RecordingReader(const Corpus& corpus, std::span<const size_t> utterances,
                                 std::optional<double> piece_seconds, double overlap_seconds)
    : corpus_(&corpus), piece_seconds_(piece_seconds), overlap_seconds_(overlap_seconds) {
  for (const size_t utterance : utterances) waiting_.push_back({utterance});
}

double RecordingReader::DecodedSeconds() const {
  return static_cast<double>(window_start_ + std::ssize(window_.samples)) / window_.sample_rate;
}

int64_t RecordingReader::SampleAt(double seconds) const {
  return std::llround(std::clamp(seconds, 0.0, DecodedSeconds()) * window_.sample_rate);
}

int64_t RecordingReader::PieceSamples() const {
  return piece_seconds_ ? std::llround(*piece_seconds_ * window_.sample_rate) : kEndless;
}

void RecordingReader::Decode() {
  if (!stream_) {
    const Recording recording = corpus_->RecordingOf((*corpus_)[waiting_.front().utterance]);
    if (!recording.source) {
      throw Error(fmt::format("recording '{}' is not in {}", recording.key,
                              std::filesystem::path(corpus_->files.recordings).filename().string()));
    }
    window_.sample_rate = stream_.emplace(*recording.source).SampleRate();
  }
  ended_ = !stream_->Append(PieceSamples(), window_.samples);
  if (DecodedSeconds() == 0) throw Error(fmt::format("{}: holds no samples", stream_->Name()));
}

bool RecordingReader::Serve(Cursor& cursor, const PieceCallback& on_audio, const FailureCallback& on_failure) const {
  const Utterance utterance = (*corpus_)[cursor.utterance];
  const double decoded = DecodedSeconds();
  const double start = utterance.start_seconds;
  const double end = utterance.end_seconds.value_or(decoded);
  if (!ended_ && !IsWellFormed(utterance)) return false;
  const auto fail = [&](const std::string& cause) {
    on_failure(cursor.utterance,
               fmt::format("{}: the segment from {:g} to {:g} s {}", stream_.value().Name(), start, end, cause));
    return true;
  };
  if (ended_ && (start < 0 || start >= decoded || end > decoded + kMaxOvershootSeconds))
    return fail(fmt::format("lies outside its {:g} s of audio", decoded));

  const auto left = [&] { return SampleAt(end) - SampleAt(start) - cursor.samples_given; };
  const auto give = [&](int64_t count, bool is_last) {
    const PiecePlace place{cursor.samples_given / PieceSamples(), is_last};
    if (count == std::ssize(window_.samples)) return on_audio(cursor.utterance, window_, place);
    const auto first = window_.samples.begin() + (SampleAt(start) + cursor.samples_given - window_start_);
    on_audio(cursor.utterance, {{first, first + count}, window_.sample_rate}, place);
  };
  const int64_t overlap = std::llround(overlap_seconds_ * window_.sample_rate);
  for (; NeedsAnotherPiece(left(), PieceSamples(), overlap); cursor.samples_given += PieceSamples())
    give(PieceSamples() + overlap, /*is_last=*/false);
  if (!ended_ && end >= decoded) return false;
  if (left() <= 0) return fail("is empty");
  give(left(), /*is_last=*/true);
  return true;
}

void RecordingReader::Advance(const PieceCallback& on_audio, const FailureCallback& on_failure) {
  // The callbacks run outside the try block: their errors are not bad audio.
  try {
    Decode();
  } catch (const Error& error) {
    for (const Cursor& cursor : std::exchange(waiting_, {})) on_failure(cursor.utterance, error.what());
  }
  int64_t needed = window_start_ + std::ssize(window_.samples);
  for (Cursor& cursor : std::exchange(waiting_, {})) {
    if (Serve(cursor, on_audio, on_failure)) continue;
    waiting_.push_back(cursor);
    const Utterance utterance = (*corpus_)[cursor.utterance];
    if (IsWellFormed(utterance)) needed = std::min(needed, SampleAt(utterance.start_seconds) + cursor.samples_given);
  }
  window_.samples.erase(window_.samples.begin(), window_.samples.begin() + (needed - window_start_));
  window_start_ = needed;
  if (!Done()) return;
  stream_.reset();
  window_.samples.shrink_to_fit();
}

std::vector<RecordingReader> RecordingReaders(const Corpus& corpus, std::span<const size_t> utterances,
                                              std::optional<double> piece_seconds, double overlap_seconds) {
  std::unordered_map<size_t, size_t> group_of_recording;
  std::vector<std::vector<size_t>> groups;
  for (const size_t index : utterances) {
    const auto [group, is_new] = group_of_recording.emplace(corpus.RecordingIndex(index), groups.size());
    (is_new ? groups.emplace_back() : groups[group->second]).push_back(index);
  }
  std::vector<RecordingReader> readers;
  readers.reserve(groups.size());
  for (const std::vector<size_t>& group : groups) readers.emplace_back(corpus, group, piece_seconds, overlap_seconds);
  return readers;
}

void ForEachUtteranceAudio(const Corpus& corpus, std::vector<uint32_t> utterances, double piece_seconds,
                           const PieceCallback& on_audio, const FailureCallback& on_failure) {
  const auto recording_of = [&](uint32_t index) { return corpus.RecordingIndex(index); };
  std::ranges::sort(utterances, {}, [&](uint32_t index) { return std::pair(recording_of(index), index); });
  // The first utterance of each recording stands for them all.
  ForEachInParallel(utterances, [&](const uint32_t& first) {
    const auto rest = std::span(utterances).subspan(&first - utterances.data());
    if (rest.size() < utterances.size() && recording_of(*(&first - 1)) == recording_of(first)) return;
    const std::vector<size_t> group(rest.begin(), std::ranges::find_if(rest, [&](uint32_t index) {
                                      return recording_of(index) != recording_of(first);
                                    }));
    for (RecordingReader reader(corpus, group, piece_seconds, 0); !reader.Done();) reader.Advance(on_audio, on_failure);
  });
}

}  // namespace senone
