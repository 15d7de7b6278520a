#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "nnet/engine.h"
#include "src/model/model.h"

namespace senone {

/// The column of each row's best score.
std::vector<int32_t> BestPath(ConstTensorView scores);

/// CTC's reading of one token for each frame: repeats merge, then blanks go. {3, 3, 0, 3, 5, 0} gives {3, 3, 5}.
std::vector<int32_t> CollapseCtcPath(std::span<const int32_t> path);

/// Transcribes batches by taking the best token at each frame.
class GreedyDecoder {
 public:
  /// With a loss, batches have labels and Totals() adds it up. The model and the loss must outlive the decoder.
  explicit GreedyDecoder(Model& model, const Loss* loss = nullptr)
      : tokens_(model.Tokens()), engine_(model.network, model.parameters, loss) {}

  /// The words of each utterance.
  std::vector<std::string> Decode(const Batch& batch);
  LossTotals Totals() const { return CopyToHost(engine_.totals()).front(); }

 private:
  const TokenSet& tokens_;
  Engine engine_;
};

}  // namespace senone
