#include "src/decoding/transcribe-corpus.h"

#include <fmt/core.h>

#include "src/decoding/greedy-decoder.h"
#include "src/inference/corpus-batches.h"

namespace senone {

std::vector<std::optional<std::string>> TranscribeCorpus(Model& model, const Corpus& corpus, SkipLog& skips) {
  std::vector<std::optional<std::string>> transcripts(corpus.utterances.size());
  GreedyDecoder decoder(model);
  CorpusVisitor visitor;
  visitor.on_failure = [&](size_t utterance, const std::string& reason) {
    skips.Skip(corpus.utterances[utterance].key, reason);
  };
  visitor.make_piece = [&](size_t utterance, const Audio& audio) -> std::optional<Piece> {
    FeatureMatrix features = model.front_end.Compute(model.front_end.Resampled(audio));
    if (model.network.OutputFrames(features.rows) == 0) {
      visitor.on_failure(utterance, fmt::format("its {:.3f} s are too short for the network", audio.Seconds()));
      return std::nullopt;
    }
    model.front_end.Normalize(features.values);
    return Piece{utterance, std::move(features)};
  };
  visitor.on_batch = [&](const Batch& batch, std::span<const Piece> pieces) {
    std::vector<std::string> words = decoder.Decode(batch);
    for (size_t i = 0; i < pieces.size(); ++i) transcripts[pieces[i].utterance] = std::move(words[i]);
  };
  VisitInBatches(corpus, AllUtterances(corpus), model.network, model.parameters.device(), visitor);
  return transcripts;
}

}  // namespace senone
