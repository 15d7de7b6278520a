#include "src/inference/corpus-batches.h"

#include <algorithm>
#include <mutex>
#include <vector>

namespace senone {
namespace {

/// Features are made until there are this many frames. Then all threads turn to the network.
constexpr int64_t kGroupFrames = 131072;
/// More would share short recordings more evenly, but each may turn out to be long.
constexpr int64_t kMostReadersPerThread = 8;

void RunBatches(std::vector<Piece>& pieces, const Network& network, Batch& batch, const CorpusVisitor& visitor) {
  // So that batches do not depend on which thread finished first.
  std::ranges::stable_sort(pieces, {}, &Piece::utterance);
  std::vector<int64_t> frames;
  for (const Piece& piece : pieces) frames.push_back(piece.features.rows);
  for (const auto [first, count] : CutIntoBatches(network, frames, InferenceBatchRows(batch.device()))) {
    batch.Arrange(std::span(frames).subspan(first, count));
    for (size_t i = 0; i < count; ++i) std::ranges::copy(pieces[first + i].features.values, batch.Features(i).begin());
    visitor.on_batch(batch, std::span(pieces).subspan(first, count));
  }
  pieces.clear();
}

}  // namespace

void VisitInBatches(const Corpus& corpus, std::span<const size_t> utterances, const Network& network, Device& device,
                    const CorpusVisitor& visitor) {
  std::vector<Piece> pieces;
  int64_t frames = 0;
  std::mutex mutex;
  const auto add_piece = [&](size_t utterance, const Audio& audio) {
    std::optional<Piece> piece = visitor.make_piece(utterance, audio);
    if (!piece) return;
    const std::scoped_lock lock(mutex);
    frames += pieces.emplace_back(*std::move(piece)).features.rows;
  };

  std::vector<RecordingReader> readers = RecordingReaders(corpus, utterances, visitor.piece_seconds);
  Batch batch(network, nullptr, device);
  const int64_t threads = Device::Cpu().properties().processors;
  int64_t wave_size = threads;
  for (std::span<RecordingReader> left = readers; !left.empty();) {
    const std::span<RecordingReader> wave = left.first(std::min(wave_size, std::ssize(left)));
    const int64_t frames_before = frames;
    ForEachInParallel(wave, [&](RecordingReader& reader) { reader.Advance(add_piece, visitor.on_failure); });
    left = left.subspan(std::ranges::stable_partition(wave, &RecordingReader::Done).begin() - wave.begin());
    wave_size =
        std::clamp(wave_size * kGroupFrames / (frames - frames_before + 1), threads, kMostReadersPerThread * threads);
    if (frames < kGroupFrames && !left.empty()) continue;
    RunBatches(pieces, network, batch, visitor);
    frames = 0;
  }
}

}  // namespace senone
