#include "src/inference/corpus-batches.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include "src/corpus/for-each-in-parallel.h"
#include "src/inference/model-input.h"
#include "src/io/keep-freed-memory.h"
#include "src/io/run-ahead.h"

namespace senone {
namespace {

/// More would share short recordings more evenly, but each may turn out to be long.
constexpr int64_t kMostReadersPerThread = 8;

class PieceGroup {
 public:
  explicit PieceGroup(const GroupCallback& on_group) : on_group_(on_group) {}

  /// Thread-safe.
  void Add(Piece piece) {
    const std::scoped_lock lock(mutex_);
    frames_ += pieces_.emplace_back(std::move(piece)).features.rows;
  }

  int64_t Frames() const { return frames_; }

  void HandOverIfAtLeast(int64_t frames) {
    if (frames_ < frames) return;
    // So that batches do not depend on which thread finished first.
    std::ranges::stable_sort(pieces_, {}, &Piece::utterance);
    on_group_(std::exchange(pieces_, {}));
    frames_ = 0;
  }

 private:
  const GroupCallback& on_group_;
  std::mutex mutex_;
  std::vector<Piece> pieces_;
  int64_t frames_ = 0;
};

void ReadInWaves(std::span<RecordingReader> readers, const PieceCallback& on_audio, const FailureCallback& on_failure,
                 int64_t group_frames, PieceGroup& group) {
  const int64_t threads = Device::Cpu().properties().processors;
  int64_t wave_size = threads;
  while (!readers.empty()) {
    const std::span<RecordingReader> wave = readers.first(std::min(wave_size, std::ssize(readers)));
    const int64_t frames_before = group.Frames();
    ForEachInParallel(wave, [&](RecordingReader& reader) { reader.Advance(on_audio, on_failure); });
    readers = readers.subspan(std::ranges::stable_partition(wave, &RecordingReader::Done).begin() - wave.begin());
    wave_size = std::clamp(wave_size * group_frames / (group.Frames() - frames_before + 1), threads,
                           kMostReadersPerThread * threads);
    group.HandOverIfAtLeast(group_frames);
  }
}

/// Cuts stored features as RecordingReader cuts audio.
template <class Take>
void CutOverlapping(const FeatureMatrix& features, int64_t piece, int64_t overlap, const Take& take) {
  for (PiecePlace place{0, false}; !place.is_last; ++place.index) {
    const int64_t left = features.rows - place.index * piece;
    place.is_last = !NeedsAnotherPiece(left, piece, overlap);
    const int64_t rows = place.is_last ? left : piece + overlap;
    const auto first = features.values.begin() + place.index * piece * features.cols;
    take(FeatureMatrix{rows, features.cols, {first, first + rows * features.cols}}, place);
  }
}

}  // namespace

void VisitInGroups(const Corpus& corpus, std::span<const size_t> utterances, const FrontEnd& front_end,
                   const PieceOptions& options, const GroupCallback& on_group) {
  KeepFreedMemory();
  PieceGroup group(on_group);
  const int64_t group_frames = front_end.FramesIn(options.group_seconds);
  const auto add = [&](size_t utterance, FeatureMatrix features, const std::vector<bool>& speech,
                       const EnergySummary& energies, PiecePlace place) {
    if (features.rows < options.fewest_frames) {
      return options.on_failure(utterance, fmt::format("it is too short: it has {} frames, and the network needs {}",
                                                       features.rows, options.fewest_frames));
    }
    features = front_end.Prepare(std::move(features), speech);
    front_end.Normalize(features.values);
    group.Add({utterance, std::move(features), std::ranges::count(speech, true), energies, place});
  };
  if (corpus.stored) {
    const bool overlaps = options.overlap_seconds > 0;
    const auto on_features = [&](size_t utterance, FeatureMatrix features, const std::vector<bool>& speech) {
      const auto take = [&](FeatureMatrix piece, PiecePlace place) {
        add(utterance, std::move(piece), overlaps ? std::vector<bool>() : speech, EnergySummary(), place);
        group.HandOverIfAtLeast(group_frames);
      };
      if (!overlaps) return take(std::move(features), {});
      CutOverlapping(features, front_end.FramesIn(options.piece_seconds.value()),
                     front_end.FramesIn(options.overlap_seconds), take);
    };
    ForEachStoredUtterance(corpus, utterances,
                           StoredOptionsFor(front_end, overlaps ? std::nullopt : options.piece_seconds), on_features,
                           options.on_failure);
  } else {
    const auto on_audio = [&](size_t utterance, const Audio& audio, PiecePlace place) {
      const bool resamples = audio.sample_rate != front_end.SampleRate();
      const std::vector<float> resampled = resamples ? front_end.Resampled(audio) : std::vector<float>();
      const std::vector<float>& samples = resamples ? resampled : audio.samples;
      EnergySummary energies;
      const std::vector<bool> speech = front_end.FindSpeech(samples, &energies);
      add(utterance, front_end.Frames(samples), speech, energies, place);
    };
    std::vector<RecordingReader> readers =
        RecordingReaders(corpus, utterances, options.piece_seconds, options.overlap_seconds);
    ReadInWaves(readers, on_audio, options.on_failure, group_frames, group);
  }
  group.HandOverIfAtLeast(1);
}

void VisitInBatches(const Corpus& corpus, std::span<const size_t> utterances, const FrontEnd& front_end,
                    const PieceOptions& options, const Network& network, Device& device,
                    const BatchCallback& on_batch) {
  // A GPU leaves the processor free. So one team of threads makes features, and another thread lays them out.
  const bool overlaps = device.properties().is_gpu;
  std::deque<Batch> batches;
  for (int i = 0; i < (overlaps ? 3 : 1); ++i) batches.emplace_back(network, nullptr, device);
  const int64_t fewest_frames = network.FewestFrames();
  size_t made = 0;

  using Pieces = std::vector<Piece>;
  using Filled = std::pair<const Batch*, Pieces>;
  const auto make_groups = [&](const ItemSink<Pieces>& give) {
    VisitInGroups(corpus, utterances, front_end, options, give);
  };
  const auto make_batches = [&](const ItemSink<Filled>& give) {
    RunAhead<Pieces>(overlaps, make_groups, [&](Pieces group) {
      std::vector<int64_t> frames;
      for (const Piece& piece : group) frames.push_back(std::max(piece.features.rows, fewest_frames));
      for (const auto [first, count] : CutIntoBatches(network, frames, InferenceBatchRows(device, front_end))) {
        Batch& batch = batches[made++ % batches.size()];
        batch.Arrange(std::span(frames).subspan(first, count));
        Pieces pieces;
        for (size_t i = 0; i < count; ++i) {
          const std::vector<float> values = std::move(group[first + i].features.values);
          std::ranges::copy(values, batch.Features(i).begin());
          RepeatToFill(batch.Features(i), values.size());
          pieces.push_back(std::move(group[first + i]));
        }
        give({&batch, std::move(pieces)});
      }
    });
  };
  RunAhead<Filled>(overlaps, make_batches, [&](const Filled& filled) { on_batch(*filled.first, filled.second); });
}

}  // namespace senone
