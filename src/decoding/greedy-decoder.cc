#include "src/decoding/greedy-decoder.h"

#include "cudamatrix/ops/reductions.h"

namespace senone {

std::vector<int32_t> BestPath(ConstTensorView scores) {
  const CuVector<int32_t> best(*scores.device(), scores.rows(), Contents::kUndefined);
  FindRowMaxId(scores, best);
  return CopyToHost(best);
}

std::vector<int32_t> CollapseCtcPath(std::span<const int32_t> path) {
  std::vector<int32_t> tokens;
  int32_t previous = TokenSet::kBlankId;
  for (const int32_t token : path) {
    if (token != previous && token != TokenSet::kBlankId) tokens.push_back(token);
    previous = token;
  }
  return tokens;
}

std::vector<std::string> GreedyDecoder::Decode(const Batch& batch) {
  engine_.Load(batch);
  engine_.Run();
  const std::vector<int32_t> path = BestPath(engine_.Output());

  std::vector<std::string> transcripts;
  for (size_t i = 0; i < batch.size(); ++i) {
    const RowSpan rows = batch.OutputRows(i);
    transcripts.push_back(tokens_.Decode(CollapseCtcPath(std::span(path).subspan(rows.begin, rows.size()))));
  }
  return transcripts;
}

}  // namespace senone
