#include "src/inference/forward-hybrid.h"

#include <filesystem>
#include <memory>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "nnet/components/softmax.h"
#include "src/corpus/skip-log.h"
#include "src/inference/corpus-batches.h"
#include "src/inference/model-input.h"

namespace senone {
namespace {

void ReadCorpus(const Model& model, const Corpus& corpus, const ForwardSource::Sink& take) {
  SkipLog skips;
  PieceOptions options;
  options.fewest_frames = model.network.FewestFrames();
  options.on_failure = [&](size_t index, const std::string& reason) { skips.Skip(corpus[index].key, reason); };
  VisitInGroups(corpus, AllUtterances(corpus), model.front_end, options, [&](std::vector<Piece> pieces) {
    for (Piece& piece : pieces) {
      auto& [rows, cols, values] = piece.features;
      // Whatever stopped the writing is the error that the user gets.
      if (!take(std::string(corpus[piece.utterance].key), {rows, cols, std::move(values)})) throw Error("stopped");
    }
  });
  skips.Finish(corpus.size());
}

}  // namespace

ForwardTotals ForwardHybrid(Model& model, std::vector<float> offsets, const std::string& input,
                            std::string_view wspecifier) {
  Network network = model.network;
  network.Add("output", std::make_shared<Softmax>(network.output().dim, /*logarithmic=*/true),
              {network.nodes().back().output});
  ForwardJob job{
      .stages = {{network, model.parameters}}, .scores = {.offsets = std::move(offsets)}, .keep_frame_rate = true};
  const FrontEnd& front_end = model.front_end;
  if (std::error_code not_a_path; std::filesystem::is_directory(input, not_a_path)) {
    const Corpus corpus = ReadModelInput(front_end, {&input, 1});
    const auto read = [&](const ForwardSource::Sink& take) { ReadCorpus(model, corpus, take); };
    return ForwardTable(job, ForwardSource{input, read}, wspecifier);
  }
  if (!front_end.stored_dim)
    throw Error(
        fmt::format("the model was trained on audio, so it needs a data directory with wav.scp, not '{}'", input));
  job.prepare = [&](HostMatrix<float>& features) {
    features.values = front_end.Prepare({features.rows, features.cols, std::move(features.values)}).values;
    front_end.Normalize(features.values);
  };
  return ForwardTable(job, input, wspecifier);
}

}  // namespace senone
