#include "src/decoding/decode-corpus.h"

#include <atomic>
#include <map>

#include "cudamatrix/error.h"
#include "nnet/engine.h"
#include "nnet/output-timing.h"
#include "src/corpus/for-each-in-parallel.h"
#include "src/inference/corpus-batches.h"

namespace senone {
namespace {

/// Features are made, and searches run, for about this much speech at a time: enough to share among the threads.
double TurnSeconds(const Device& device) {
  const auto threads = static_cast<double>(Device::Cpu().properties().processors);
  return std::max(device.properties().is_gpu ? 1200.0 : 160.0, 40 * threads);
}

/// Searches run sooner if this many scores wait.
constexpr size_t kMostWaitingScores = size_t{1} << 22U;

class CorpusDecoder {
 public:
  CorpusDecoder(Model& model, const Corpus& corpus, std::span<const size_t> utterances, const Decoding& decoding,
                SkipLog& skips)
      : model_(model),
        corpus_(corpus),
        unreported_(utterances),
        decoding_(decoding),
        skips_(skips),
        windows_(model, decoding.window_seconds),
        turn_seconds_(TurnSeconds(model.parameters.device())),
        engine_(model.network, model.parameters, nullptr),
        failed_(corpus.size()) {}

  void Run() {
    const FrontEnd& front_end = model_.front_end;
    const PieceOptions options{
        .piece_seconds = front_end.SecondsIn(windows_.Hop()),
        .overlap_seconds = front_end.SecondsIn(windows_.Overlap()),
        .group_seconds = turn_seconds_,
        .fewest_frames = model_.network.FewestFrames(),
        .on_failure = [&](size_t utterance, const std::string& reason) { Fail(utterance, reason); }};
    VisitInBatches(corpus_, unreported_, front_end, options, model_.network, model_.parameters.device(),
                   [&](const Batch& batch, std::span<const Piece> pieces) { TakeBatch(batch, pieces); });
    SearchAndReport();
  }

 private:
  /// An utterance of which some has come, and which has not been reported.
  struct Progress {
    Transcript transcript;
    FrameScores held;
    std::vector<FrameScores> waiting;
    Searches searches;
    bool is_whole = false;
  };

  /// Thread-safe.
  void Fail(size_t utterance, const std::string& reason) {
    if (!failed_[utterance].exchange(true)) skips_.Skip(corpus_[utterance].key, reason);
  }

  FrameClock ClockOf(int64_t input_frames) const {
    const FrontEnd& front_end = model_.front_end;
    const OutputTiming timing(model_.network, windows_.Hop());
    const double period = front_end.SecondsIn(timing.InputFrameOf(1) - timing.InputFrameOf(0));
    return {front_end.SecondsIn(timing.InputFrameOf(0)) + (front_end.SecondsIn(1) - period) / 2, period,
            front_end.SecondsIn(input_frames)};
  }

  void TakeBatch(const Batch& batch, std::span<const Piece> pieces) {
    engine_.Load(batch);
    engine_.Run();
    const FrameScores scores = SelectScores(engine_.Output(), decoding_.selection);
    for (size_t i = 0; i < pieces.size(); ++i) {
      const Piece& piece = pieces[i];
      if (failed_[piece.utterance]) continue;
      Progress& progress = in_progress_[piece.utterance];
      const RowSpan rows = batch.OutputRows(i);
      progress.waiting.push_back(windows_.Stitch(scores.Range(rows.begin, rows.end), piece.place, progress.held));
      progress.transcript = {piece.utterance, ClockOf(piece.place.index * windows_.Hop() + piece.features.rows), {}};
      progress.is_whole = piece.place.is_last;
      waiting_seconds_ += model_.front_end.SecondsIn(piece.features.rows);
    }
    waiting_scores_ += scores.scores.size();
    if (waiting_seconds_ >= turn_seconds_ || waiting_scores_ >= kMostWaitingScores) SearchAndReport();
  }

  void Advance(Progress& progress) {
    const size_t utterance = progress.transcript.utterance;
    try {
      if (progress.searches.empty()) progress.searches = decoding_.start(corpus_[utterance]);
      for (std::unique_ptr<Search>& search : progress.searches) {
        for (const FrameScores& scores : progress.waiting) {
          for (int64_t frame = 0; frame < scores.Count(); ++frame) search->Advance(scores[frame]);
        }
        if (progress.is_whole) progress.transcript.results.push_back(std::exchange(search, nullptr)->Finish());
      }
    } catch (const Error& error) {
      Fail(utterance, error.what());
    }
    progress.waiting.clear();
  }

  void SearchAndReport() {
    std::erase_if(in_progress_, [&](const auto& entry) { return failed_[entry.first].load(); });
    std::vector<Progress*> ready;
    for (auto& [utterance, progress] : in_progress_) {
      if (!progress.waiting.empty()) ready.push_back(&progress);
    }
    ForEachInParallel(ready, [&](Progress* progress) { Advance(*progress); });
    waiting_seconds_ = 0;
    waiting_scores_ = 0;
    for (; !unreported_.empty(); unreported_ = unreported_.subspan(1)) {
      if (failed_[unreported_.front()]) continue;
      const auto next = in_progress_.find(unreported_.front());
      if (next == in_progress_.end() || !next->second.is_whole) break;
      decoding_.take(next->second.transcript);
      in_progress_.erase(next);
    }
  }

  Model& model_;
  const Corpus& corpus_;
  std::span<const size_t> unreported_;
  const Decoding& decoding_;
  SkipLog& skips_;
  Windows windows_;
  double turn_seconds_;
  Engine engine_;
  std::map<size_t, Progress> in_progress_;
  double waiting_seconds_ = 0;
  size_t waiting_scores_ = 0;
  std::vector<std::atomic<bool>> failed_;
};

}  // namespace

std::vector<size_t> WithTranscripts(const Corpus& corpus, std::vector<size_t> utterances, SkipLog& skips) {
  const auto lacks_one = [&](size_t index) { return !corpus[index].transcript; };
  if (std::ranges::all_of(utterances, lacks_one))
    throw Error("no utterance has a transcript; this needs a data directory with 'text'");
  for (const size_t index : utterances) {
    if (lacks_one(index)) skips.Skip(corpus[index].key, "it has no transcript");
  }
  std::erase_if(utterances, lacks_one);
  return utterances;
}

void DecodeCorpus(Model& model, const Corpus& corpus, std::span<const size_t> utterances, const Decoding& decoding,
                  SkipLog& skips) {
  CorpusDecoder(model, corpus, utterances, decoding, skips).Run();
}

}  // namespace senone
