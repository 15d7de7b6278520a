#include "tests/nnet/problems.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

namespace senone {
namespace {

// A layer without `dim` is as wide as the classes, and here so is the input.
constexpr std::array kFrameNetworks{
    R"({type="affine"})",
    R"({type="affine", bias=false}, {type="log-softmax"})",
    R"({type="relu"})",
    R"({type="sigmoid"})",
    R"({type="tanh"})",
    R"({type="batch-norm"})",
    R"({type="dropout", rate=0.3})",
    R"({type="affine", activation="relu"}, {type="affine", activation="sigmoid"}, {type="affine", activation="tanh"})",
    R"({type="affine"}, {type="softmax"}, {type="affine"}, {type="softmax"})",
    R"({type="affine"}, {type="log-softmax"}, {type="tdnn", width=3})",
    R"({type="affine", batch_norm=true}, {type="affine", activation="tanh", batch_norm=true, dropout=0.2})",
    R"({type="tdnn", width=3, activation="relu", batch_norm=true, dropout=0.2, skip=0.7}, {type="affine"})",
    R"({type="tdnn", width=5, dim=24}, {type="tdnn", width=3, dilation=3})",
    R"({type="tdnn", width=3, dilation=2, subsample=2, dim=32, activation="tanh"}, {type="tdnn", width=4})",
    R"({type="affine", dim=32}, {type="tdnnf", bottleneck=5, dilation=2}, {type="tdnnf", bottleneck=8}, {type="affine"})",
    R"({type="tdnn", width=4, left=3}, {type="tdnn", width=2, left=0})",
    R"({type="tdnn", width=3, subsample=2}, {type="tdnn", width=3, subsample=3, dilation=2})",
    R"({type="tdnn", width=2, subsample=2}, {type="tdnn", width=1, subsample=3}, {type="tdnn", width=3})",
    R"({type="tdnn", width=3, padding="none"}, {type="tdnn", width=2, dilation=2, padding="none", skip=0.5})",
    R"({type="tdnn", width=3, subsample=2, padding="none"}, {type="tdnn", width=3})",
    R"({type="tdnnf", bottleneck=8, repeat=2, dropout=0.1}, {type="affine"})",
    R"({type="tdnnf", bottleneck=3, dilation=2, padding="none"}, {type="affine"})",
    R"({type="affine", activation="tanh", name="a"}, {type="tdnn", width=3, name="b"},
       {type="tdnn", width=2, input="a"}, {type="sum", with="b"}, {type="sum", with="a", scale=-0.5})",
    R"({type="tdnn", width=3, subsample=2, name="a"}, {type="tdnn", width=2, subsample=2, input="input"},
       {type="sum", with="a"})",
    R"({type="slice", first=1, dim=2, name="a"}, {type="slice", first=2, input="input", name="b"},
       {type="tdnn", width=3, padding="none", input="input"}, {type="concat", with=["a", "b", "a"]}, {type="affine"})",
    R"({type="affine", dim=24, activation="tanh", name="a"}, {type="slice", dim=8, name="b"},
       {type="slice", first=8, input="a"}, {type="tanh"}, {type="concat", with=["b", "a", "b"]}, {type="affine"})",
    R"({type="affine", dim=32, name="a"}, {type="slice", first=16, name="b"}, {type="slice", first=8, name="c"},
       {type="slice", dim=8, input="b"}, {type="concat", with=["c"], name="d"}, {type="slice", dim=16, input="a"},
       {type="sum", with="d"}, {type="concat", with=["d"]}, {type="tdnn", width=2})",
    R"({type="lstm", cells=8}, {type="affine"})",
    R"({type="tdnn", width=3, subsample=2, padding="none"}, {type="lstm", cells=3, dim=4, bidirectional=true},
       {type="tdnn", width=2})",
    R"({type="affine", dim=24}, {type="res2", groups=3, dilation=2}, {type="affine"})",
    R"({type="affine", name="a"}, {type="squeeze-excitation", bottleneck=3}, {type="sum", with="a"})",
    R"({type="mean-pooling", name="a"}, {type="tanh", input="input"}, {type="sum", with="a", scale=-0.7})",
    R"({type="length-norm", name="a"}, {type="tdnn", width=2}, {type="cosine"}, {type="sum", with="a"})",
    R"({type="sigmoid", name="a"}, {type="tanh", input="input"}, {type="sum", with="a", name="b"},
       {type="sum", with="b"})",
    R"({type="lstm", cells=3, plain=true}, {type="tdnn", width=3, subsample=2, padding="none"},
       {type="lstm", cells=8, plain=true, bidirectional=true}, {type="affine"})",
    R"({type="affine", activation="tanh", batch_norm=true, skip=0.5, name="a"}, {type="affine", dim=9},
       {type="affine", batch_norm=true}, {type="sum", with="a", scale=-0.3}, {type="affine"})",
    R"({type="gelu"}, {type="affine", activation="silu", dropout=0.2}, {type="affine", activation="gelu"})",
    R"({type="affine", dim=10}, {type="glu"}, {type="affine", dim=16, bias=false}, {type="glu"}, {type="affine"})",
    R"({type="layer-norm", name="a"}, {type="layer-norm", epsilon=0.1}, {type="sum", with="a"})",
    R"({type="tdnn", width=2, padding="none"}, {type="group-norm", epsilon=0.01}, {type="tdnn", width=3})",
    R"({type="affine", dim=16}, {type="tdnn", width=12, left=6, groups=2, activation="gelu", skip=1},
       {type="tdnn", width=3, dim=6, groups=2}, {type="affine"})",
    R"({type="affine", dim=9}, {type="tdnn", width=35, groups=9}, {type="tdnn", width=4, left=3, groups=9},
       {type="affine"})",
    R"({type="attention", heads=1}, {type="affine", dim=12}, {type="attention", heads=3, rotary=true}, {type="affine"})",
    R"({type="affine", dim=16}, {type="transformer", heads=2, hidden=8, norm_first=false, dropout=0.1},
       {type="affine"})",
    R"({type="tdnn", dim=8, width=3, subsample=2}, {type="conformer", heads=2, hidden=8, width=5, dropout=0.1},
       {type="affine"})",
};

constexpr std::array kPoolingNetworks{
    R"({type="statistics-pooling"}, {type="affine"})",
    R"({type="tdnn", width=3, padding="none", activation="relu", batch_norm=true}, {type="statistics-pooling"},
       {type="affine", activation="tanh", batch_norm=true}, {type="affine"})",
    R"({type="mean-pooling"}, {type="affine"})",
    R"({type="batch-norm"}, {type="statistics-pooling"}, {type="affine"})",
    R"({type="tdnn", width=3, activation="tanh"}, {type="attentive-pooling", bottleneck=8}, {type="affine"})",
    R"({type="tdnn", width=3, subsample=2, name="a"}, {type="statistics-pooling", name="b"},
       {type="tanh", input="a"}, {type="statistics-pooling"}, {type="sum", with="b"}, {type="affine"})",
};

constexpr AngularMarginOptions kMargin{.scale = 5, .margin = 0.8F, .warmup_steps = 1};

constexpr std::array kCtcNetworks{
    R"({type="affine"})",
    R"({type="tanh"})",
    R"({type="tdnn", width=3, subsample=2, activation="tanh"}, {type="tdnnf", bottleneck=8}, {type="affine"},
       {type="log-softmax"})",
};

class NetworkDice {
 public:
  explicit NetworkDice(uint32_t seed) : random_(seed) {}

  Problem Roll() {
    const int64_t dim = Below(2) == 0 ? 8 : 3 + Below(5);
    const int depth = 2 + Below(5);
    std::string layers;
    for (int i = 0; i < depth; ++i) {
      layers += fmt::format(R"({{name="n{}", {}}}, )", i, Layer());
      same_rate_.push_back(fmt::format("n{}", i));
    }
    const int ending = Below(3);
    if (ending == 0) layers += R"({type="statistics-pooling"}, )";
    Problem problem{layers + R"({type="affine"})", dim, dim, {}, ending == 1};

    const Network network = BuildNetwork(problem);
    int64_t shortest = 1;
    while (network.OutputFrames(shortest) == 0) ++shortest;
    for (int i = 2 + Below(3); i > 0; --i) problem.frames.push_back(shortest + (3 + Below(9)) * period_ + Below(3));
    return problem;
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  const char* OneOf(const std::vector<const char*>& choices) { return choices[Below(choices.size())]; }

  std::string Layer() {
    const int kind = Below(4);
    if (kind == 0) return fmt::format(R"(type="sum", with="{}", scale=0.6)", same_rate_[Below(same_rate_.size())]);
    if (kind == 1) {
      return OneOf({R"(type="tanh")", R"(type="batch-norm")", R"(type="dropout", rate=0.2)", R"(type="log-softmax")",
                    R"(type="sigmoid")"});
    }
    const int width = 1 + Below(4);
    std::string layer = fmt::format(R"(type="tdnn", width={}, left={})", width, Below(width));
    for (const char* option : {", dilation=2", R"(, padding="none")", ", bias=false", R"(, activation="tanh")",
                               ", batch_norm=true", ", dropout=0.2"}) {
      if (Below(3) == 0) layer += option;
    }
    if (period_ > 2 || Below(4) != 0) return layer + OneOf({"", ", skip=0.8"});
    const int subsample = 2 + Below(2);
    period_ *= subsample;
    same_rate_.clear();
    return layer + fmt::format(", subsample={}", subsample);
  }

  std::mt19937 random_;
  std::vector<std::string> same_rate_{"input"};
  int64_t period_ = 1;
};

}  // namespace

std::vector<Problem> SmallProblems() {
  std::vector<Problem> problems;
  for (const int64_t dim : {5, 8}) {
    for (const char* layers : kFrameNetworks) problems.push_back({layers, dim, dim, {13, 5, 22}});
    for (const char* layers : kPoolingNetworks) problems.push_back({layers, dim, dim, {13, 7, 22, 9, 8, 10}});
    for (const char* layers : kCtcNetworks) problems.push_back({layers, dim, dim, {19, 1, 30}, true});
  }
  for (const int64_t dim : {3, 8}) problems.push_back({R"({type="cosine"})", dim, dim, {13, 5}, false, kMargin});
  // 17 utterances leave a place in the batch unused.
  problems.push_back({kPoolingNetworks[1], 8, 8, std::vector<int64_t>(17, 8)});
  return problems;
}

std::vector<Problem> RandomProblems() {
  std::vector<Problem> problems;
  for (uint32_t seed = 0; seed < 30; ++seed) problems.push_back(NetworkDice(seed).Roll());
  return problems;
}

std::vector<Problem> LargeProblems() {
  constexpr const char* kRecogniser = R"({type="tdnn", dim=136, width=3, subsample=2, activation="tanh"},
      {type="tdnnf", bottleneck=32, dropout=0.1}, {type="affine"}, {type="log-softmax"})";
  constexpr const char* kEmbedder = R"({type="tdnn", dim=264, width=5, activation="tanh", batch_norm=true},
      {type="statistics-pooling"}, {type="affine"})";
  constexpr const char* kClassifier = R"({type="affine", dim=2104}, {type="log-softmax"}, {type="batch-norm"},
      {type="affine", dim=16, activation="sigmoid"}, {type="affine"})";
  constexpr const char* kAttentive = R"({type="tdnn", dim=136, width=3, activation="tanh"}, {type="res2", groups=2},
      {type="squeeze-excitation", bottleneck=16}, {type="attentive-pooling", bottleneck=16}, {type="cosine"})";
  constexpr const char* kConformer =
      R"({type="affine", dim=128}, {type="conformer", heads=2, hidden=136, dropout=0.1}, {type="affine"})";
  constexpr const char* kHeads = R"({type="affine", dim=128}, {type="attention", heads=4, skip=1},
      {type="attention", heads=1, skip=1}, {type="affine"})";
  constexpr const char* kOddHeads = R"({type="affine", dim=72}, {type="attention", heads=2, rotary=true, skip=1},
      {type="tdnn", width=64, groups=3}, {type="group-norm", epsilon=1}, {type="affine"})";
  constexpr const char* kWideBlocks =
      R"({type="affine", dim=1096}, {type="tdnnf", bottleneck=136, dilation=2, repeat=2}, {type="affine"})";
  // A GPU's processors then each have several tiles of a fused product.
  constexpr const char* kManyTiles = R"({type="tdnn", dim=1160, width=3, activation="silu", dropout=0.1},
      {type="affine", dim=8}, {type="affine", dim=1032, batch_norm=true, name="a"}, {type="tdnn", dim=8, width=2},
      {type="affine", dim=1032}, {type="sum", with="a"}, {type="affine"})";
  constexpr const char* kRecurrent = R"({type="lstm", cells=100, plain=true, bidirectional=true},
      {type="lstm", cells=320, plain=true}, {type="lstm", cells=404, plain=true}, {type="affine"})";
  std::vector<Problem> problems{
      {kRecurrent, 8, 10, {21, 1, 2, 30, 7, 8, 3, 12, 5, 17}},
      {kConformer, 24, 10, {200, 64, 2, 65, 129}},
      {kHeads, 24, 10, {200, 64, 2, 65}},
      {kOddHeads, 24, 10, {130, 9}},
      {kWideBlocks, 8, 3, {90, 41}},
      {kManyTiles, 8, 3, {4000, 1700}},
      {R"({type="affine", dim=16}, {type="conformer", heads=2}, {type="affine"})", 8, 5, std::vector<int64_t>(70, 3)},
      {kAttentive, 24, 301, {1500, 41, 517}, false, kMargin},
      {R"({type="lstm", cells=136, dim=40, bidirectional=true}, {type="affine"})", 24, 10,
       std::vector<int64_t>(33, 35)},
      {kRecogniser, 40, 301, {900, 33, 1201}, true},
      {kEmbedder, 24, 10, {300, 41, 517}},
      {kClassifier, 7, 2051, {40, 3}}};
  // With fusion, each of these reads and writes columns of wider matrices, in both directions.
  for (const char* layer :
       {R"(type="tdnn", width=3, dim=24)", R"(type="tdnnf", bottleneck=8, dropout=0.1)", R"(type="log-softmax")",
        R"(type="affine", dim=16, activation="relu", batch_norm=true)", R"(type="layer-norm")", R"(type="group-norm")",
        R"(type="tdnn", width=5, groups=16, bias=false)", R"(type="tdnn", width=3, groups=2, bias=false)",
        R"(type="lstm", cells=8)", R"(type="lstm", cells=8, plain=true)", R"(type="glu")", R"(type="length-norm")",
        R"(type="cosine", dim=8)", R"(type="squeeze-excitation", bottleneck=8)", R"(type="gelu")"}) {
    constexpr const char* kBetweenColumns = R"({{type="affine", dim=32, name="a"}}, {{type="slice", dim=16, name="b"}},
        {{type="slice", first=16, input="a"}}, {{{}}}, {{type="concat", with=["b"]}}, {{type="affine"}})";
    problems.push_back({fmt::format(kBetweenColumns, layer), 8, 5, {23, 4, 31}});
  }
  // Taps in every width of tile: one launch adds them up, or makes their weights' gradients side by side.
  for (const int dim : {40, 104, 160, 184, 248}) {
    constexpr const char* kTaps = R"({{type="affine", dim=1472, name="a"}}, {{type="tdnn", dim={0}, width=3, name="b"}},
        {{type="tdnn", dim=1472, width=2, dilation=2}}, {{type="sum", with="a"}}, {{type="affine", dim={0}}},
        {{type="sum", with="b"}}, {{type="affine"}})";
    problems.push_back({fmt::format(kTaps, dim), 8, 5, {150, 4, 131}});
  }
  return problems;
}

std::string Describe(const Problem& problem) {
  return fmt::format("{} to {}, {}, frames {}: {}", problem.input_dim, problem.classes,
                     problem.ctc ? "CTC" : "cross-entropy", fmt::join(problem.frames, " "), problem.layers);
}

}  // namespace senone
