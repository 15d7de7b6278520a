#include "src/speakers/embedder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cudamatrix/ops/elementwise.h"
#include "src/inference/corpus-batches.h"

namespace senone {
namespace {

/// The weighted mean of the embeddings of an utterance's pieces.
struct RunningMean {
  std::vector<float> values;
  double weight = 0;
  bool has_speech = false;
  bool failed = false;

  void Add(std::span<const float> embedding, int64_t speech_frames) {
    // Pieces with no speech count only if there are no others.
    const double added = std::max(static_cast<double>(speech_frames), 1e-9);
    has_speech |= speech_frames > 0;
    weight += added;
    values.resize(embedding.size());
    for (size_t i = 0; i < values.size(); ++i)
      values[i] += static_cast<float>(added / weight) * (embedding[i] - values[i]);
  }
};

}  // namespace

std::vector<float> Embedder::Embed(const Batch& batch) {
  engine_.Load(batch);
  engine_.Run();
  const ConstTensorView rows = engine_.Output().RowRange(0, static_cast<int64_t>(batch.size()));
  const CuMatrix<float> widened(*rows.device(), rows.rows(), rows.cols(), Contents::kUndefined);
  Convert(rows, widened);
  return CopyToHost(widened);
}

Embeddings EmbedCorpus(Model& model, const Corpus& corpus, std::span<const size_t> utterances, SkipLog& skips) {
  Embedder embedder(model, model.parameters);
  const FrontEnd& front_end = model.front_end;
  const int64_t fewest_frames = embedder.network().FewestFrames();
  std::vector<RunningMean> means(corpus.utterances.size());

  CorpusVisitor visitor;
  visitor.piece_seconds = kSpeakerPieceSeconds;
  visitor.on_failure = [&](size_t utterance, const std::string& reason) {
    if (!std::exchange(means[utterance].failed, true)) skips.Skip(corpus.utterances[utterance].key, reason);
  };
  visitor.make_piece = [&](size_t utterance, const Audio& audio) -> std::optional<Piece> {
    const std::vector<float> samples = front_end.Resampled(audio);
    const std::vector<bool> speech = front_end.FindSpeech(samples);
    if (speech.empty()) {
      visitor.on_failure(utterance, fmt::format("its {:.3f} s are too short for a frame", audio.Seconds()));
      return std::nullopt;
    }
    FeatureMatrix features = front_end.Compute(samples, speech);
    front_end.Normalize(features.values);
    const size_t filled = features.values.size();
    features.rows = std::max(features.rows, fewest_frames);
    features.values.resize(features.rows * features.cols);
    RepeatToFill(features.values, filled);
    return Piece{utterance, std::move(features), std::ranges::count(speech, true)};
  };
  visitor.on_batch = [&](const Batch& batch, std::span<const Piece> pieces) {
    const std::vector<float> rows = embedder.Embed(batch);
    const size_t dim = rows.size() / pieces.size();
    for (size_t i = 0; i < pieces.size(); ++i)
      means[pieces[i].utterance].Add(std::span(rows).subspan(i * dim, dim), pieces[i].speech_frames);
  };
  VisitInBatches(corpus, utterances, embedder.network(), model.parameters.device(), visitor);

  Embeddings embeddings;
  for (const size_t utterance : utterances) {
    const RunningMean mean = std::move(means[utterance]);
    if (mean.failed) continue;
    const std::string& key = corpus.utterances[utterance].key;
    if (!mean.has_speech) fmt::print(stderr, "warning: {}: no speech was found, so all of it is embedded\n", key);
    embeddings.Add(key, mean.values);
  }
  return embeddings;
}

}  // namespace senone
