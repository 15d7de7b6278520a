#include "src/speakers/embedder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cudamatrix/ops/elementwise.h"
#include "src/inference/corpus-batches.h"

namespace senone {
namespace {

/// What has come of an utterance's pieces.
struct EmbeddedPieces {
  /// Weighted by their frames of speech.
  std::vector<float> Mean() const {
    const std::vector<int64_t> limits = LimitSpeechFrames(energies);
    const size_t dim = embeddings.size() / limits.size();
    std::vector<float> mean(dim);
    double total = 0;
    for (size_t piece = 0; piece < limits.size(); ++piece) {
      // Pieces with no speech count only if there are no others.
      const double weight = std::max(static_cast<double>(std::min(speech_frames[piece], limits[piece])), 1e-9);
      total += weight;
      for (size_t i = 0; i < dim; ++i)
        mean[i] += static_cast<float>(weight / total) * (embeddings[piece * dim + i] - mean[i]);
    }
    return mean;
  }

  std::vector<float> embeddings;
  std::vector<int64_t> speech_frames;
  std::vector<EnergySummary> energies;
  bool failed = false;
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
  std::vector<EmbeddedPieces> results(corpus.size());

  PieceOptions options;
  options.piece_seconds = kSpeakerPieceSeconds;
  options.on_failure = [&](size_t utterance, const std::string& reason) {
    if (!std::exchange(results[utterance].failed, true)) skips.Skip(corpus[utterance].key, reason);
  };
  const auto on_batch = [&](const Batch& batch, std::span<const Piece> pieces) {
    const std::vector<float> rows = embedder.Embed(batch);
    const size_t dim = rows.size() / pieces.size();
    for (size_t i = 0; i < pieces.size(); ++i) {
      EmbeddedPieces& result = results[pieces[i].utterance];
      const auto row = std::span(rows).subspan(i * dim, dim);
      result.embeddings.insert(result.embeddings.end(), row.begin(), row.end());
      result.speech_frames.push_back(pieces[i].speech_frames);
      result.energies.push_back(pieces[i].energies);
    }
  };
  VisitInBatches(corpus, utterances, model.front_end, options, embedder.network(), model.parameters.device(), on_batch);

  Embeddings embeddings;
  for (const size_t utterance : utterances) {
    const EmbeddedPieces result = std::move(results[utterance]);
    if (result.failed) continue;
    const std::string key(corpus[utterance].key);
    if (std::ranges::max(result.speech_frames) == 0)
      fmt::print(stderr, "warning: {}: no speech was found, so all of it is embedded\n", key);
    embeddings.Add(key, result.Mean());
  }
  return embeddings;
}

}  // namespace senone
