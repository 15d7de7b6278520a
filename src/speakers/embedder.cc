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
  std::vector<RunningMean> means(corpus.utterances.size());

  PieceOptions options;
  options.piece_seconds = kSpeakerPieceSeconds;
  options.on_failure = [&](size_t utterance, const std::string& reason) {
    if (!std::exchange(means[utterance].failed, true)) skips.Skip(corpus.utterances[utterance].key, reason);
  };
  const auto on_batch = [&](const Batch& batch, std::span<const Piece> pieces) {
    const std::vector<float> rows = embedder.Embed(batch);
    const size_t dim = rows.size() / pieces.size();
    for (size_t i = 0; i < pieces.size(); ++i)
      means[pieces[i].utterance].Add(std::span(rows).subspan(i * dim, dim), pieces[i].speech_frames);
  };
  VisitInBatches(corpus, utterances, model.front_end, options, embedder.network(), model.parameters.device(), on_batch);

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
