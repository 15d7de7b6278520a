#include "nnet/losses/cross-entropy.h"

#include <algorithm>
#include <string>

#include "cudamatrix/launch/team.h"
#include "nnet/components/log-normalizer.h"

namespace senone {
namespace {

template <class T>
struct CrossEntropyProgram {
  MatrixRows<const T> logits;
  MatrixRows<T> gradient;
  const int32_t* labels;
  const int32_t* label_count;
  float* losses;

  template <class Team>
  SENONE_HOST_DEVICE void operator()(const Team& team, int64_t row) const {
    const int32_t label = labels[row];
    if (label < 0) {
      if (team.IsLeader()) losses[row] = 0;
      if (gradient.data != nullptr) team.Map(logits.cols, [](int) { return 0.0F; }, gradient[row]);
      return;
    }
    const auto normalizer = LogNormalizer::Of(team, logits[row], logits.cols);
    if (team.IsLeader()) losses[row] = -normalizer.LogSoftmax(static_cast<float>(logits[row][label]));
    if (gradient.data == nullptr) return;
    team.Sync();
    const float scale = 1 / static_cast<float>(*label_count);
    team.Map(
        logits.cols, [=](int col, float x) { return scale * (normalizer.Softmax(x) - (col == label ? 1.0F : 0.0F)); },
        gradient[row], logits[row]);
  }
};

}  // namespace

void CrossEntropy::EncodeTargets(const LossShape& shape, std::span<const Labels> labels, std::span<const RowSpan> rows,
                                 int32_t* targets) const {
  std::fill_n(targets, shape.rows, -1);
  for (size_t i = 0; i < labels.size(); ++i) {
    if (std::ssize(labels[i]) != rows[i].size()) {
      throw Error("cross-entropy: an utterance has " + std::to_string(rows[i].size()) + " output frames but " +
                  std::to_string(labels[i].size()) + " labels");
    }
    std::ranges::copy(labels[i], targets + rows[i].begin);
  }
}

void CrossEntropy::Compute(const LossPass& pass) const {
  WithStorage(pass.logits.type(), [&]<class T>() {
    ForEachRow("CrossEntropy", pass.logits, {.passes = 2, .flops = 8},
               CrossEntropyProgram<T>{pass.logits.As<T>(), pass.gradient.As<T>(), pass.targets, pass.label_count,
                                      pass.scratch});
  });
  AddToTotals(pass, pass.scratch, pass.shape.rows);
}

}  // namespace senone
