#include "nnet/losses/cross-entropy.h"

#include <algorithm>
#include <string>

#include "cudamatrix/launch/team.h"
#include "nnet/components/log-normalizer.h"

namespace senone {
namespace {

/// How a row's values become the scores that the softmax gets.
struct Scoring {
  /// Of the other classes' values.
  float scale;
  /// The true class's score, and its derivative.
  float target;
  float target_slope;
};

struct PlainRule {
  SENONE_HOST_DEVICE Scoring operator()(float value) const { return {1, value, 1}; }
};

struct MarginRule {
  AngularMarginOptions options;
  const TrainingClock* clock;

  SENONE_HOST_DEVICE Scoring operator()(float cosine) const {
    const float progress = (static_cast<float>(clock->step) + 1) / (static_cast<float>(options.warmup_steps) + 1);
    const float margin = options.margin * Min(progress, 1.0F);
    const float margin_cosine = std::cos(margin);
    const float margin_sine = std::sin(margin);
    const float scale = options.scale;
    // Past 180 degrees the cosine would rise again, so a straight line goes on from there.
    if (cosine < -margin_cosine) return {scale, scale * (cosine + margin_cosine - 1), scale};
    // The slope has no bound at an angle of zero, which rounding can reach.
    const float sine = std::sqrt(Max(1 - cosine * cosine, 1e-4F));
    return {scale, scale * (cosine * margin_cosine - sine * margin_sine),
            scale * (margin_cosine + cosine / sine * margin_sine)};
  }
};

template <class T, class Rule>
struct CrossEntropyProgram {
  Rule rule;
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
    const Scoring scoring = rule(static_cast<float>(logits[row][label]));
    const auto score = [=](int col, float x) { return col == label ? scoring.target : scoring.scale * x; };
    const auto normalizer = LogNormalizer::Of(team, logits[row], logits.cols, score);
    if (team.IsLeader()) losses[row] = -normalizer.LogSoftmax(scoring.target);
    if (gradient.data == nullptr) return;
    team.Sync();
    const float share = 1 / static_cast<float>(*label_count);
    const float target_gradient = share * scoring.target_slope * (normalizer.Softmax(scoring.target) - 1);
    const auto derivative = [=](int col, float x) {
      return col == label ? target_gradient : share * scoring.scale * normalizer.Softmax(scoring.scale * x);
    };
    team.Map(logits.cols, derivative, gradient[row], logits[row]);
  }
};

template <class Rule>
void ComputeRows(const char* name, const Rule& rule, const LossPass& pass) {
  WithStorage(pass.logits.type(), [&]<class T>() {
    ForEachRow(name, pass.logits, {.passes = 2, .flops = 8},
               CrossEntropyProgram<T, Rule>{rule, pass.logits.As<T>(), pass.gradient.As<T>(), pass.targets,
                                            pass.label_count, pass.scratch});
  });
}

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
  ComputeRows("CrossEntropy", PlainRule{}, pass);
  AddToTotals(pass, pass.scratch, pass.shape.rows);
}

void AngularMargin::Compute(const LossPass& pass) const {
  ComputeRows("AngularMargin", MarginRule{options_, pass.clock}, pass);
  AddToTotals(pass, pass.scratch, pass.shape.rows);
}

}  // namespace senone
