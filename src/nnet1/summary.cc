#include "src/nnet1/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/nnet1/layer-types.h"

namespace senone {
namespace {

using enum Nnet1Kind;

/// Kaldi does not count an RBM's.
int64_t CountWeights(const Nnet1Model& model) {
  int64_t count = 0;
  for (const Nnet1Layer& layer : model.layers) {
    for (const HostMatrix<float>& array : layer.arrays) count += layer.kind == kRbm ? 0 : std::ssize(array.values);
    for (const Nnet1Model& branch : layer.branches) count += CountWeights(branch);
  }
  return count;
}

std::string Moments(const std::vector<float>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end(), 0.0) / count;
  double second = 0;
  double third = 0;
  double fourth = 0;
  float least = values.front();
  float most = least;
  for (const float value : values) {
    const double square = (value - mean) * (value - mean);
    second += square;
    third += square * (value - mean);
    fourth += square * square;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const double variance = second / count;
  return fmt::format(" ( min {:g}, max {:g}, mean {:g}, stddev {:g}, skewness {:g}, kurtosis {:g} ) ", least, most,
                     mean, std::sqrt(variance), third / count / std::pow(variance, 1.5),
                     fourth / count / (variance * variance) - 3);
}

std::string ArrayLines(const Nnet1Layer& layer) {
  const bool is_lstm = layer.kind == kLstm || layer.kind == kBlstm;
  const std::vector<Nnet1Array> arrays = ArraysOf(layer);
  std::string text;
  for (size_t i = 0; i < arrays.size(); ++i) {
    if (layer.kind == kBlstm && i % (arrays.size() / 2) == 0)
      text += fmt::format("\n  {} Direction weights:", i == 0 ? "Forward" : "Backward");
    text += fmt::format("\n  {}{}{}", arrays[i].name, is_lstm ? "  " : "", Moments(layer.arrays[i].values));
    if (is_lstm || layer.kind == kRbm) continue;
    const std::string owner = layer.kind == kParametricRelu ? arrays[i].name + "-" : "";
    text += fmt::format(", {}lr-coef {:g}", owner, arrays[i].rule.rate_factor);
    if (i == 0 && (layer.kind == kAffine || layer.kind == kConvolution))
      text += fmt::format(", max-norm {:g}", layer.max_norm);
  }
  return text;
}

std::string Settings(const Nnet1Layer& layer) {
  switch (layer.kind) {
    case kSplice:
      return fmt::format("\n  frame_offsets [ {} ]", fmt::join(layer.list, " "));
    case kCopy:
      return fmt::format("\n  min {}, max {}", std::ranges::min(layer.list) - 1, std::ranges::max(layer.list) - 1);
    case kBlockSoftmax:
      return fmt::format("\n  softmax-dims {} ", fmt::join(layer.list, " "));
    case kDropout:
      return fmt::format("<DropoutRate> {:g}", layer.dropout_rate);
    case kLstm:
    case kBlstm:
      return fmt::format(
          "cell-dim {}{} ( learn_rate_coef_ {:g}, bias_learn_rate_coef_ {:g}, cell_clip_ {:g}, diff_clip_ {:g}, "
          "grad_clip_ {:g} )",
          layer.kind == kBlstm ? "2x" : "", layer.cell_dim, layer.rate_coef, layer.bias_rate_coef, layer.cell_clip,
          layer.gate_gradient_clip, layer.gradient_clip);
    default:
      return "";
  }
}

}  // namespace

std::string Summarize(const Nnet1Model& model) {
  std::string text = fmt::format("num-components {}\n", model.layers.size());
  if (model.layers.empty()) return text;
  text += fmt::format("input-dim {}\noutput-dim {}\nnumber-of-parameters {:g} millions\n", model.InputDim(),
                      model.OutputDim(), static_cast<double>(CountWeights(model)) / 1e6);
  int number = 0;
  for (const Nnet1Layer& layer : model.layers) {
    text += fmt::format("component {} : {}, input-dim {}, output-dim {}, {}{}", ++number, TypeOf(layer.kind).marker,
                        layer.input_dim, layer.output_dim, Settings(layer), ArrayLines(layer));
    for (size_t i = 0; i < layer.branches.size(); ++i)
      text += fmt::format("\nnested_network #{} {{\n{}}}", i + 1, Summarize(layer.branches[i]));
    text += '\n';
  }
  return text;
}

}  // namespace senone
