#pragma once

#include <optional>
#include <span>
#include <vector>

#include "nnet/engine.h"
#include "src/corpus/corpus.h"
#include "src/corpus/skip-log.h"
#include "src/model/model.h"
#include "src/speakers/backend/embeddings.h"

namespace senone {

/// Longer utterances are taken in pieces of about this length, in training too.
inline constexpr double kSpeakerPieceSeconds = 60;

/// Runs a speaker model as far as its embedding.
class Embedder {
 public:
  /// `parameters` begin with those of the model's network, and must outlive the embedder.
  Embedder(const Model& model, Parameters& parameters)
      : network_(model.EmbeddingNetwork()), engine_(network_, parameters, nullptr) {}
  Embedder(const Embedder&) = delete;
  Embedder& operator=(const Embedder&) = delete;

  /// The one to make batches for.
  const Network& network() const { return network_; }
  int64_t BytesFor(const BatchShape& shape) const { return engine_.BytesFor(shape); }
  /// A row for each of the batch's utterances.
  std::vector<float> Embed(const Batch& batch);

 private:
  Network network_;
  Engine engine_;
};

/// The embeddings of those `utterances` that are not skipped, in their order. That of an utterance in pieces is the
/// mean of theirs, weighted by their frames of speech.
Embeddings EmbedCorpus(Model& model, const Corpus& corpus, std::span<const size_t> utterances, SkipLog& skips);

}  // namespace senone
