#include "src/decoding/transcribe-corpus.h"

#include "src/decoding/greedy-decoder.h"
#include "src/inference/corpus-batches.h"

namespace senone {

std::vector<std::optional<std::string>> TranscribeCorpus(Model& model, const Corpus& corpus, SkipLog& skips) {
  std::vector<std::optional<std::string>> transcripts(corpus.utterances.size());
  GreedyDecoder decoder(model);
  PieceOptions options;
  options.on_failure = [&](size_t utterance, const std::string& reason) {
    skips.Skip(corpus.utterances[utterance].key, reason);
  };
  options.fewest_frames = model.network.FewestFrames();
  const auto on_batch = [&](const Batch& batch, std::span<const Piece> pieces) {
    std::vector<std::string> words = decoder.Decode(batch);
    for (size_t i = 0; i < pieces.size(); ++i) transcripts[pieces[i].utterance] = std::move(words[i]);
  };
  VisitInBatches(corpus, AllUtterances(corpus), model.front_end, options, model.network, model.parameters.device(),
                 on_batch);
  return transcripts;
}

}  // namespace senone
